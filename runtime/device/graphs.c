#include "runtime/device/graphs.h"

#include <stdlib.h>

enum {
  SLOTS = 2048,
  PROBED_SLOTS = 8,
  MOST_NODES = 8192, /* in the graphs of all streams */
  /* Building a node takes as long as five launches, which is little beside this many. */
  HOT_LAUNCHES = 256,
  MOST_HEAT = 4 * HOT_LAUNCHES,
  /* The two ways take turns at the start of each period, so one unlucky trial does not last. */
  PERIOD_RUNS = 4096,
  TRIAL_RUNS = 32,
  WINS_NEEDED = 10,
  FEWEST_FOR_ANY_KERNELS = 8,
  /* A graph of one node leaves a longer gap on the device than a launch does. That matters when
   * nobody waits and the kernels are large enough to keep the device busy. */
  MOST_THREADS_QUEUED_ALONE = 1 << 17,
};

typedef enum { WAY_PLAIN, WAY_GRAPH, WAY_COUNT } way_t;

typedef struct {
  uint64_t key; /* a hash of the functions, or only of whether each awaits the one before */
  gpu_graph_t *graph;
  ticket_t last;     /* of the graph's last run */
  uint32_t plain_ns; /* in the trial's latest pair of runs */
  uint32_t wins;     /* the pairs of the last trial in which the graph was quicker */
  uint32_t runs;     /* since the graph was built */
  uint16_t heat;     /* its launches, less those of the others that wanted the slot */
  uint16_t count;
} slot_t;

typedef struct {
  slot_t *slot;
  way_t way;
  uint64_t began_ns;
  ticket_t ticket;
} sample_t;

struct graph_cache {
  size_t graph_count;
  sample_t awaited;
  slot_t slots[SLOTS];
};

static atomic_size_t node_count;

static bool is_forced(void) {
  return chg_runtime.settings[SETTING_LAUNCH].number == LAUNCH_GRAPHS;
}

void chg_graphs_start(bool is_observed) {
  bool is_wanted = is_forced() || (chg_runtime.settings[SETTING_LAUNCH].number == LAUNCH_AUTO &&
                                   chg_runtime.backend->graphs_may_be_quicker);
  for (int i = 0; i < chg_runtime.device_count; i++)
    chg_device_at(i)->uses_graphs = is_wanted && !is_observed && chg_device_at(i)->info.graphs;
}

/* ---- The slots ---- */

/* Leaves the slot matching nothing, and tells whether it is free. A graph that may be queued stays
 * in it until a later call. */
static bool vacate(stream_t *stream, slot_t *slot) {
  slot->key = slot->heat = 0;
  if (slot->graph && chg_known_done((sync_point_t){stream, slot->last})) {
    chg_runtime.backend->graph_destroy(slot->graph);
    slot->graph = NULL;
    stream->graphs->graph_count--;
    node_count -= slot->count;
  }
  return !slot->graph;
}

static void vacate_all(stream_t *stream) {
  for (size_t i = 0; stream->graphs && stream->graphs->graph_count && i < SLOTS; i++)
    if (stream->graphs->slots[i].graph)
      vacate(stream, &stream->graphs->slots[i]);
}

static inline uint64_t key_of(const command_t *launches, size_t count, bool takes_any_kernels) {
  uint64_t key = launches[count - 1].launch.will_wait;
  for (size_t i = 0; i < count; i++) {
    const launch_t *launch = &launches[i].launch;
    key =
        hash_word(key, takes_any_kernels && !launch->needs_own_node ? 2U + launch->awaits_prior
                                                                    : (uintptr_t)launch->function);
  }
  return key | UINT64_C(1) << 63;
}

/* A newcomer cools the coldest slot before it may have it. So more kernels than there are slots,
 * taken in turn, do not build graphs only to destroy them. */
static inline slot_t *find_slot(stream_t *stream, uint64_t key, size_t count) {
  slot_t *coldest = NULL;
  for (size_t i = 0; i < PROBED_SLOTS; i++) {
    slot_t *slot = &stream->graphs->slots[(key + i) % SLOTS];
    if (slot->key == key && slot->count == count)
      return slot;
    if (!coldest || slot->heat < coldest->heat ||
        (slot->heat == coldest->heat && coldest->graph && !slot->graph))
      coldest = slot;
  }
  if (coldest->heat > count) {
    coldest->heat = (uint16_t)(coldest->heat - count);
    return NULL;
  }
  if (!vacate(stream, coldest))
    return NULL;
  *coldest = (slot_t){key, .count = (uint16_t)count};
  return coldest;
}

/* A failure is no error, since plain launches do the same work. */
__attribute__((cold, noinline)) static void build(stream_t *stream, slot_t *slot,
                                                  const command_t *launches) {
  if (node_count + slot->count > MOST_NODES)
    vacate_all(stream);
  if (atomic_fetch_add(&node_count, slot->count) + slot->count <= MOST_NODES &&
      chg_runtime.backend->graph_create(stream->device->index, launches, slot->count,
                                        &slot->graph) == CHPL_GPU_OK) {
    stream->graphs->graph_count++;
    return;
  }
  node_count -= slot->count;
  slot->graph = NULL;
  slot->heat = 0;
}

/* Gives NULL while these launches have no graph. */
static inline slot_t *slot_for(stream_t *stream, const command_t *launches, size_t count,
                               bool takes_any_kernels) {
  if (!stream->graphs && !(stream->graphs = calloc(1, sizeof *stream->graphs)))
    return NULL;
  slot_t *slot = find_slot(stream, key_of(launches, count, takes_any_kernels), count);
  if (!slot)
    return NULL;
  if (!slot->graph && slot->heat >= (is_forced() ? 1 : HOT_LAUNCHES))
    build(stream, slot, launches);
  slot->heat = (uint16_t)MIN(slot->heat + count, MOST_HEAT);
  return slot->graph ? slot : NULL;
}

/* ---- The two ways ---- */

static status_t submit_apart(stream_t *stream, const command_t *launches, size_t count,
                             ticket_t last) {
  bool tries_each = count > 1 && !launches[count - 1].launch.will_wait;
  for (size_t i = 0; i < count; i++)
    TRY(tries_each ? chg_graphs_submit(stream, &launches[i], 1, last)
                   : chg_runtime.backend->submit(stream->gpu, &launches[i]));
  return CHPL_GPU_OK;
}

static inline status_t submit_by(way_t way, stream_t *stream, slot_t *slot,
                                 const command_t *launches, ticket_t last) {
  const gpu_backend_t *backend = chg_runtime.backend;
  for (size_t i = 0; way == WAY_GRAPH && i < slot->count; i++)
    if (backend->graph_update(slot->graph, i, &launches[i].launch) != CHPL_GPU_OK)
      way = WAY_PLAIN;
  if (way == WAY_PLAIN)
    return submit_apart(stream, launches, slot->count, last);
  slot->last = last;
  command_t run;
  run.kind = COMMAND_GRAPH;
  run.graph = slot->graph;
  return backend->submit(stream->gpu, &run);
}

static void end_sample(const sample_t *sample) {
  uint32_t ns = (uint32_t)MIN(chg_now_ns() - sample->began_ns, UINT32_MAX);
  if (sample->way == WAY_PLAIN)
    sample->slot->plain_ns = ns;
  else
    sample->slot->wins += ns < sample->slot->plain_ns;
}

/* The graph must win most pairs of runs. One disturbed run then decides nothing, yet a cost that is
 * usually there counts, as when tasks queue for the driver's lock. The best times would hide it. */
__attribute__((cold, noinline)) static status_t submit_on_trial(uint32_t turn, stream_t *stream,
                                                                slot_t *slot,
                                                                const command_t *launches,
                                                                ticket_t last) {
  way_t way = turn % WAY_COUNT;
  if (turn == 0)
    slot->wins = 0;
  bool will_wait = launches[slot->count - 1].launch.will_wait;
  sample_t sample = {slot, way, chg_now_ns(), last};
  TRY(submit_by(way, stream, slot, launches, last));
  if (will_wait) {
    stream->graphs->awaited = sample;
    stream->is_sampling = true;
  } else {
    end_sample(&sample);
  }
  return CHPL_GPU_OK;
}

void chg_graphs_end_sample(stream_t *stream) {
  pthread_mutex_lock(&stream->lock);
  if (stream->is_sampling &&
      chg_known_done((sync_point_t){stream, stream->graphs->awaited.ticket})) {
    end_sample(&stream->graphs->awaited);
    stream->is_sampling = false;
  }
  pthread_mutex_unlock(&stream->lock);
}

status_t chg_graphs_submit(stream_t *stream, const command_t *launches, size_t count,
                           ticket_t last) {
  bool may_gain = count > 1 || launches->launch.will_wait ||
                  chg_launch_is_within(&launches->launch, MOST_THREADS_QUEUED_ALONE);
  slot_t *slot = may_gain ? slot_for(stream, launches, count, false) : NULL;
  /* A batch that has no graph of its own may still gain by one whose kernels are replaced too. */
  if (!slot && count >= FEWEST_FOR_ANY_KERNELS)
    slot = slot_for(stream, launches, count, true);
  if (!slot)
    return submit_apart(stream, launches, count, last);
  uint32_t turn = slot->runs++ % PERIOD_RUNS;
  if (turn == PERIOD_RUNS - 1 && stream->device->info.updates_grow_graphs)
    slot->key = slot->heat = 0;
  if (turn < TRIAL_RUNS && !is_forced())
    return submit_on_trial(turn, stream, slot, launches, last);
  bool is_quicker = slot->wins >= WINS_NEEDED || is_forced();
  return submit_by(is_quicker ? WAY_GRAPH : WAY_PLAIN, stream, slot, launches, last);
}

/* ---- Giving them up ---- */

static void forget(stream_t *stream, void *unused) {
  (void)unused;
  pthread_mutex_lock(&stream->lock);
  vacate_all(stream);
  pthread_mutex_unlock(&stream->lock);
}

void chg_graphs_forget_all(void) {
  if (node_count)
    chg_streams_visit(forget, NULL);
}

void chg_graphs_release(stream_t *stream) {
  vacate_all(stream);
  free(stream->graphs);
  stream->graphs = NULL;
  stream->is_sampling = false;
}
