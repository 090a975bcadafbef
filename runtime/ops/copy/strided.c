/* Strided copies: one kernel, or one for each staged piece, however many rows there are. */
#include "runtime/ops/copy/strided.h"

#include "runtime/ops/copy/copy.h"
#include "runtime/ops/copy/pipeline.h"
#include "runtime/ops/copy/route.h"
#include "runtime/ops/copy/streaming.h"
#include "runtime/queue/builtin.h"
#include "runtime/queue/staging.h"

static builtin_t by_words = {.image = &chg_strided_image, .name = "chg_strided_words"};
static builtin_t by_spans = {.image = &chg_strided_image, .name = "chg_strided_spans"};

typedef struct {
  measures_t measures;
  route_t route;
  bool waits; /* the call will, once its last piece is queued */
} strided_t;

static bool widen(size_t *extent, uint64_t count, uint64_t stride) {
  size_t reach;
  return !__builtin_mul_overflow(count - 1, stride, &reach) &&
         !__builtin_add_overflow(*extent, reach, extent);
}

/* Drops levels that do not repeat, and joins those that carry on where the last one ends. */
static bool add_level(measures_t *measures, level_t level) {
  if (__builtin_mul_overflow(measures->size, level.count, &measures->size) ||
      !widen(&measures->dst_extent, level.count, level.dst_stride) ||
      !widen(&measures->src_extent, level.count, level.src_stride))
    return false;
  level_t *inner = &measures->shape.levels[measures->shape.depth - 1];
  if (level.dst_stride == inner->count * inner->dst_stride &&
      level.src_stride == inner->count * inner->src_stride)
    inner->count *= level.count;
  else if (level.count > 1)
    measures->shape.levels[measures->shape.depth++] = level;
  return true;
}

status_t chg_strides_measure(const strides_t *strides, measures_t *measures) {
  *measures = (measures_t){0};
  REQUIRE(strides->levels >= 0 && strides->levels <= MAX_LEVELS,
          "a strided copy has %d levels, but can have 0 to %d", strides->levels, MAX_LEVELS);
  REQUIRE(strides->counts && (!strides->levels || (strides->dst_strides && strides->src_strides)),
          "a strided copy's counts or strides are NULL");
  size_t element = strides->element_size, run;
  for (int32_t k = 0; k <= strides->levels; k++)
    if (!strides->counts[k] || !element)
      return CHPL_GPU_OK;
  bool fits = !__builtin_mul_overflow(strides->counts[0], element, &run);
  measures->size = measures->dst_extent = measures->src_extent = run;
  measures->shape.levels[measures->shape.depth++] = (level_t){run, 1, 1};
  for (int32_t k = 1; fits && k <= strides->levels; k++) {
    level_t level = {.count = strides->counts[k]};
    fits = level.count == 1 ||
           (!__builtin_mul_overflow(strides->dst_strides[k - 1], element, &level.dst_stride) &&
            !__builtin_mul_overflow(strides->src_strides[k - 1], element, &level.src_stride) &&
            add_level(measures, level));
  }
  REQUIRE(fits, "a strided copy's counts and strides overflow a size");
  return CHPL_GPU_OK;
}

static void choose_word(shape_t *shape, const void *dst, const void *src) {
  uint64_t bits = WIDEST_WORD | (uintptr_t)dst | (uintptr_t)src | shape->levels[0].count;
  for (uint32_t k = 1; k < shape->depth; k++)
    bits |= shape->levels[k].dst_stride | shape->levels[k].src_stride;
  uint64_t word = bits & -bits;
  shape->word = (uint32_t)word;
  shape->levels[0] = (level_t){shape->levels[0].count / word, word, word};
}

status_t chg_strided_launch(task_queue_t *queue, const shape_t *shape, strided_part_t part,
                            bool wait) {
  uint64_t first = part.offset / shape->word, count = part.size / shape->word;
  const void *arguments[] = {
      (void *)&part.dst, (void *)&part.src, &first, &count, &part.packed, shape};
  bool on_host = chg_runtime.backend->runs_on_host;
  builtin_t *kernel = on_host ? &by_spans : &by_words;
  uint64_t threads = on_host ? divide_up(part.size, SPAN_BYTES) : count;
  return chg_builtin_launch(queue, kernel, threads, arguments, wait);
}

static void pack_on_host(const void *context, char *staged, size_t offset, size_t size) {
  const strided_t *copy = context;
  chg_stream_span(staged, copy->route.src.address, &copy->measures.shape, offset, size);
}

static void unpack_on_host(const void *context, char *staged, size_t offset, size_t size) {
  const strided_t *copy = context;
  copy_span(copy->route.dst.address, staged, PACKED_SRC, &copy->measures.shape, offset, size);
}

static status_t pack_on_device(const void *context, task_queue_t *queue, char *staged,
                               size_t offset, size_t size) {
  const strided_t *copy = context;
  strided_part_t part = {staged, chg_end_device_address(&copy->route.src), PACKED_DST, offset,
                         size};
  return chg_strided_launch(queue, &copy->measures.shape, part, false);
}

static status_t unpack_on_device(const void *context, task_queue_t *queue, char *staged,
                                 size_t offset, size_t size) {
  const strided_t *copy = context;
  strided_part_t part = {chg_end_device_address(&copy->route.dst), staged, PACKED_SRC, offset,
                         size};
  return chg_strided_launch(queue, &copy->measures.shape, part,
                            copy->waits && offset + size == copy->measures.size);
}

static status_t queue_half(task_t *task, strided_t *copy, const end_t *end, stage_t *stage,
                           size_t offset) {
  task_queue_t **queue = &copy->route.queue;
  TRY(chg_task_queue(task, chg_device_at(end->region.device), queue));
  TRY((end == &copy->route.src ? pack_on_device : unpack_on_device)(
      copy, *queue, stage->bytes, offset, MIN(copy->measures.size - offset, STAGE_BYTES)));
  return chg_stage_mark(stage, *queue, end == &copy->route.dst);
}

/* The devices need not be peers: one packs each piece, and the other, which follows it, unpacks it.
 */
static status_t move_between_devices(task_t *task, strided_t *copy) {
  for (size_t offset = 0; offset < copy->measures.size; offset += STAGE_BYTES) {
    stage_t *stage;
    TRY(chg_stage_take(copy->route.queue, false, &stage));
    status_t status = queue_half(task, copy, &copy->route.src, stage, offset);
    if (status == CHPL_GPU_OK)
      status = queue_half(task, copy, &copy->route.dst, stage, offset);
    chg_stage_give_back(stage);
    TRY(status);
  }
  return CHPL_GPU_OK;
}

static status_t follow_route(strided_t *copy) {
  const route_t *route = &copy->route;
  const end_t *dst = &route->dst, *src = &route->src;
  if (!route->queue) {
    copy_span(dst->address, src->address, PACKED_NEITHER, &copy->measures.shape, 0,
              copy->measures.size);
    return CHPL_GPU_OK;
  }
  if (!src->direct)
    return chg_pipe_to_device(
        route->queue, &(transfer_t){copy->measures.size, pack_on_host, unpack_on_device, copy});
  if (!dst->direct)
    return chg_pipe_to_host(
        route->queue, &(transfer_t){copy->measures.size, unpack_on_host, pack_on_device, copy});
  strided_part_t whole = {chg_end_device_address(dst), chg_end_device_address(src), PACKED_NEITHER,
                          0, copy->measures.size};
  return chg_strided_launch(route->queue, &copy->measures.shape, whole, copy->waits);
}

static status_t move(task_t *task, void *dst, const void *src, bool may_wait, strided_t *copy) {
  route_t *route = &copy->route;
  choose_word(&copy->measures.shape, dst, src);
  TRY(chg_route_plan(task, dst, copy->measures.dst_extent, src, copy->measures.src_extent, route));
  copy->waits = may_wait ? chg_route_waits(task, route) : route->borrows;
  bool crosses = route->dst.on_device && route->src.on_device && route->dst.direct &&
                 route->src.direct && route->dst.region.device != route->src.region.device;
  if (crosses) { /* such a copy ends on the destination's queue, so it is timed there */
    TRY(chg_require_not_recording(task, "make a strided copy between two devices"));
    TRY(chg_task_queue(task, chg_device_at(route->dst.region.device), &route->queue));
  }
  timing_t *timing = chg_route_open_timing(task, route, copy->measures.size);
  return chg_timing_close(timing, crosses ? move_between_devices(task, copy) : follow_route(copy));
}

status_t chg_copy_strided_uncounted(task_t *task, void *dst, const void *src,
                                    const strides_t *strides) {
  strided_t copy = {0};
  TRY(chg_require_running(task));
  TRY(chg_strides_measure(strides, &copy.measures));
  return copy.measures.shape.depth <= 1 ? chg_copy_uncounted(task, dst, src, copy.measures.size)
                                        : move(task, dst, src, false, &copy);
}

status_t chg_copy_strided(task_t *task, void *dst, const void *src, const strides_t *strides,
                          int32_t comm_id) {
  strided_t copy = {0};
  TRY(chg_require_running(task));
  TRY(chg_strides_measure(strides, &copy.measures));
  if (copy.measures.shape.depth <= 1)
    return chg_copy(task, dst, src, copy.measures.size, comm_id);
  TRY(move(task, dst, src, true, &copy));
  return chg_route_finish(task, &copy.route, copy.measures.size, comm_id);
}
