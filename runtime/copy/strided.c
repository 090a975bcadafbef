/* Strided copies: one kernel, or one for each staged piece, however many rows there are. */
#include <string.h>

#include "runtime/copy/copy.h"
#include "runtime/copy/pipeline.h"
#include "runtime/copy/route.h"
#include "runtime/copy/shape.h"
#include "runtime/launch/builtin.h"

enum { WIDEST_WORD = 16 };

extern image_t *chg_strided_image;
static builtin_t copy_strided = {.image = &chg_strided_image, .name = "chg_strided_words"};

typedef struct {
  task_t *task;
  shape_t shape;
  size_t size, dst_extent, src_extent;
  route_t route;
} strided_t;

static bool widen(size_t *extent, uint64_t count, uint64_t stride) {
  size_t reach;
  return !__builtin_mul_overflow(count - 1, stride, &reach) &&
         !__builtin_add_overflow(*extent, reach, extent);
}

/* Drops levels that do not repeat, and joins those that carry on where the last one ends. */
static bool add_level(strided_t *copy, level_t level) {
  if (__builtin_mul_overflow(copy->size, level.count, &copy->size) ||
      !widen(&copy->dst_extent, level.count, level.dst_stride) ||
      !widen(&copy->src_extent, level.count, level.src_stride))
    return false;
  level_t *inner = &copy->shape.levels[copy->shape.depth - 1];
  if (level.dst_stride == inner->count * inner->dst_stride &&
      level.src_stride == inner->count * inner->src_stride)
    inner->count *= level.count;
  else if (level.count > 1)
    copy->shape.levels[copy->shape.depth++] = level;
  return true;
}

static status_t read_shape(const strides_t *strides, strided_t *copy) {
  REQUIRE(strides->levels >= 0 && strides->levels <= MAX_LEVELS,
          "a strided copy has %d levels, but can have 0 to %d", strides->levels, MAX_LEVELS);
  REQUIRE(strides->counts && (!strides->levels || (strides->dst_strides && strides->src_strides)),
          "a strided copy's counts or strides are NULL");
  size_t element = strides->element_size, run;
  for (int32_t k = 0; k <= strides->levels; k++)
    if (!strides->counts[k] || !element)
      return CHPL_GPU_OK;
  bool fits = !__builtin_mul_overflow(strides->counts[0], element, &run);
  copy->size = copy->dst_extent = copy->src_extent = run;
  copy->shape.levels[copy->shape.depth++] = (level_t){run, 1, 1};
  for (int32_t k = 1; fits && k <= strides->levels; k++) {
    level_t level = {.count = strides->counts[k]};
    fits = level.count == 1 ||
           (!__builtin_mul_overflow(strides->dst_strides[k - 1], element, &level.dst_stride) &&
            !__builtin_mul_overflow(strides->src_strides[k - 1], element, &level.src_stride) &&
            add_level(copy, level));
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

/* Moves `size` bytes from `offset` on, run by run; `staged` stands for the packed side. */
static void move_on_host(const strided_t *copy, int packed, char *staged, size_t offset,
                         size_t size) {
  const shape_t *shape = &copy->shape;
  size_t run = shape->levels[0].count * shape->word;
  for (size_t done = 0, piece; done < size; done += piece) {
    size_t within = (offset + done) % run, rest = (offset + done) / run;
    char *dst = copy->route.dst.address + within, *src = copy->route.src.address + within;
    for (const level_t *level = &shape->levels[1]; rest; rest /= level->count, level++) {
      dst += rest % level->count * level->dst_stride;
      src += rest % level->count * level->src_stride;
    }
    piece = MIN(run - within, size - done);
    memmove(packed == PACKED_DST ? staged + done : dst, packed == PACKED_SRC ? staged + done : src,
            piece);
  }
}

static status_t move_on_device(const strided_t *copy, lane_t *lane, int packed, char *staged,
                               size_t offset, size_t size) {
  const end_t *to = &copy->route.dst, *from = &copy->route.src;
  void *dst = packed == PACKED_DST ? staged : chg_region_device_address(&to->region, to->address);
  void *src =
      packed == PACKED_SRC ? staged : chg_region_device_address(&from->region, from->address);
  uint64_t first = offset / copy->shape.word, count = size / copy->shape.word;
  const void *arguments[] = {(void *)&dst, (void *)&src, &first, &count, &packed, &copy->shape};
  return chg_builtin_launch(lane, &copy_strided, count, arguments);
}

static status_t pack_on_host(void *copy, char *staged, size_t offset, size_t size) {
  move_on_host(copy, PACKED_DST, staged, offset, size);
  return CHPL_GPU_OK;
}

static status_t unpack_on_host(void *copy, char *staged, size_t offset, size_t size) {
  move_on_host(copy, PACKED_SRC, staged, offset, size);
  return CHPL_GPU_OK;
}

static status_t pack_on_device(void *copy, lane_t *lane, char *staged, size_t offset, size_t size) {
  return move_on_device(copy, lane, PACKED_DST, staged, offset, size);
}

static status_t unpack_on_device(void *copy, lane_t *lane, char *staged, size_t offset,
                                 size_t size) {
  return move_on_device(copy, lane, PACKED_SRC, staged, offset, size);
}

static status_t lane_of(const strided_t *copy, const end_t *end, lane_t **lane) {
  return chg_task_lane(copy->task, chg_device_at(end->region.device), lane);
}

/* Between two devices, which need not be peers, the source's device packs each piece. */
static status_t pack_on_other_device(void *copy, char *staged, size_t offset, size_t size) {
  strided_t *strided = copy;
  lane_t *lane;
  TRY(lane_of(strided, &strided->route.src, &lane));
  TRY(pack_on_device(copy, lane, staged, offset, size));
  TRY(chg_lane_wait(lane));
  return lane_of(strided, &strided->route.dst, &lane);
}

static status_t move(strided_t *copy) {
  route_t *route = &copy->route;
  if (!route->lane) {
    move_on_host(copy, PACKED_NEITHER, NULL, 0, copy->size);
    return CHPL_GPU_OK;
  }
  if (!route->src.direct)
    return chg_pipe_to_device(route->lane,
                              &(transfer_t){copy->size, pack_on_host, unpack_on_device, copy});
  if (!route->dst.direct)
    return chg_pipe_to_host(route->lane,
                            &(transfer_t){copy->size, unpack_on_host, pack_on_device, copy});
  if (!route->dst.on_device || !route->src.on_device ||
      route->dst.region.device == route->src.region.device)
    return move_on_device(copy, route->lane, PACKED_NEITHER, NULL, 0, copy->size);
  TRY(lane_of(copy, &route->dst, &route->lane));
  return chg_pipe_to_device(
      route->lane, &(transfer_t){copy->size, pack_on_other_device, unpack_on_device, copy});
}

status_t chg_copy_strided(task_t *task, void *dst, const void *src, const strides_t *strides,
                          int32_t comm_id) {
  strided_t copy = {.task = task};
  TRY(chg_require_running(task));
  TRY(read_shape(strides, &copy));
  if (copy.shape.depth <= 1)
    return chg_copy(task, dst, src, copy.size, comm_id);
  choose_word(&copy.shape, dst, src);
  TRY(chg_route_plan(task, dst, copy.dst_extent, src, copy.src_extent, &copy.route));
  TRY(move(&copy));
  return chg_route_finish(task, &copy.route, copy.size, comm_id);
}
