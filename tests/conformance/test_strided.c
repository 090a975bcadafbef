/* Strided copies, against a plain loop. */
#include "tests/conformance/mirror.h"

enum { MAX_LEVELS = 4, SIZE = 40000 };

typedef struct {
  int32_t levels;
  size_t element, count[MAX_LEVELS + 1], dst_strides[MAX_LEVELS], src_strides[MAX_LEVELS];
} shape_t;

/* Gives the bytes spanned. Half the levels have no gap, so that they could be merged. */
static size_t pick_strides(const shape_t *shape, size_t *strides) {
  size_t span = shape->count[0];
  for (int32_t level = 0; level < shape->levels; level++) {
    strides[level] = span + random_below(2) * (1 + random_below(5));
    span += strides[level] * (shape->count[level + 1] - 1);
  }
  return span * shape->element;
}

static void copy_by_loop(uint8_t *dst, const uint8_t *src, const shape_t *shape) {
  size_t runs = 1;
  for (int32_t level = 1; level <= shape->levels; level++)
    runs *= shape->count[level];
  for (size_t run = 0; run < runs; run++) {
    size_t to = 0;
    size_t from = 0;
    size_t rest = run;
    for (int32_t level = 0; level < shape->levels; level++) {
      to += rest % shape->count[level + 1] * shape->dst_strides[level];
      from += rest % shape->count[level + 1] * shape->src_strides[level];
      rest /= shape->count[level + 1];
    }
    memcpy(dst + to * shape->element, src + from * shape->element,
           shape->count[0] * shape->element);
  }
}

static void put(c_nodeid_t node, const mirror_t *to, size_t dst_offset, const mirror_t *from,
                size_t src_offset, shape_t *shape) {
  chpl_gpu_comm_put_strd(from->place, to->memory + dst_offset, shape->dst_strides, node, to->place,
                         from->memory + src_offset, shape->src_strides, shape->count, shape->levels,
                         shape->element, 0, SITE);
}

static void get(c_nodeid_t node, const mirror_t *to, size_t dst_offset, const mirror_t *from,
                size_t src_offset, shape_t *shape) {
  chpl_gpu_comm_get_strd(to->place, to->memory + dst_offset, shape->dst_strides, node, from->place,
                         from->memory + src_offset, shape->src_strides, shape->count, shape->levels,
                         shape->element, 0, SITE);
}

TEST(strided_copies_between_all_kinds_match_a_loop) {
  const mirror_t *targets = new_mirrors(SIZE);
  const mirror_t *sources = new_mirrors(SIZE);
  for (size_t round = 0; round < 3 * (size_t)MIRRORS * MIRRORS; round++) {
    const mirror_t *to = &targets[round % MIRRORS];
    const mirror_t *from = &sources[round / MIRRORS % MIRRORS];
    shape_t shape = {.levels = (int32_t)random_below(MAX_LEVELS + 1),
                     .element = 1 + random_below(12),
                     .count = {1 + random_below(9)}};
    for (int32_t level = 1; level <= shape.levels; level++)
      shape.count[level] = 1 + random_below(3);
    size_t dst_offset = random_below(SIZE - pick_strides(&shape, shape.dst_strides) + 1);
    size_t src_offset = random_below(SIZE - pick_strides(&shape, shape.src_strides) + 1);
    copy_by_loop(to->model + dst_offset, from->model + src_offset, &shape);
    (random_below(2) ? put : get)(0, to, dst_offset, from, src_offset, &shape);
    assert_mirrored(to);
  }
}

enum { ON_HOST = 0, ON_DEVICE = 2 }; /* among the mirrors */

TEST(strides_may_transpose_or_repeat_the_source) {
  const mirror_t *mirrors = new_mirrors(SIZE);
  shape_t shapes[] = {{2, 8, {1, 13, 17}, {17, 1}, {1, 13}}, {1, 4, {5, 300}, {7}, {0}}};
  for (size_t i = 0; i < COUNT(shapes); i++)
    for (int down = 0; down < 2; down++) {
      const mirror_t *to = &mirrors[down ? ON_HOST : ON_DEVICE];
      const mirror_t *from = &mirrors[down ? ON_DEVICE : ON_HOST];
      copy_by_loop(to->model, from->model + 3, &shapes[i]);
      put(0, to, 0, from, 3, &shapes[i]);
      assert_mirrored(to);
    }
}

TEST(a_strided_copy_may_end_with_its_block_but_not_past_it) {
  const mirror_t *mirrors = new_mirrors(1000);
  const mirror_t *device = &mirrors[ON_DEVICE];
  const mirror_t *host = &mirrors[ON_HOST];
  shape_t shape = {1, 2, {5, 6}, {99}, {99}};
  assert_raises_at_site(put(0, device, 1, host, 0, &shape), BAD_POINTER, "1000");
  assert_raises_at_site(get(0, host, 0, device, 1, &shape), BAD_POINTER, "1000");
  assert_mirrored(device);
  assert_mirrored(host);
  put(0, device, 0, host, 0, &shape);
  copy_by_loop(device->model, host->model, &shape);
  assert_mirrored(device);
}

TEST(empty_or_bad_strided_copies_change_nothing) {
  const mirror_t *mirrors = new_mirrors(1000);
  const mirror_t *to = &mirrors[ON_DEVICE];
  const mirror_t *from = &mirrors[ON_HOST];
  for (size_t empty = 0; empty < 3; empty++) {
    shape_t shape = {2, 4, {2, 2, 2}, {4, 16}, {4, 16}};
    shape.count[empty] = 0;
    put(0, to, 0, from, 0, &shape);
  }
  assert_raises_at_site(put(0, to, 0, from, 0, &(shape_t){-1, 4, {1}, {0}, {0}}), INVALID, "-1");
  assert_raises_at_site(put(6, to, 0, from, 0, &(shape_t){0, 4, {1}, {0}, {0}}), INVALID, "6");
  assert_raises_at_site(get(7, to, 0, from, 0, &(shape_t){0, 4, {1}, {0}, {0}}), INVALID, "7");
  /* Each of these wraps round to something small. */
  const size_t quarter = SIZE_MAX / 4 + 1;
  assert_raises_at_site(put(0, to, 0, from, 0, &(shape_t){0, 4, {quarter + 1}, {0}, {0}}),
                        BAD_ARGUMENT, "");
  assert_raises_at_site(put(0, to, 0, from, 0, &(shape_t){1, 4, {1, 2}, {quarter + 1}, {1}}),
                        BAD_ARGUMENT, "");
  assert_raises_at_site(put(0, to, 0, from, 0, &(shape_t){1, 1, {1, 5}, {quarter}, {1}}),
                        BAD_ARGUMENT, "");
  assert_mirrored(to);
}
