/* Seeded transfers of every size and shape, between every kind of memory, against a host's model.
 * The ranks draw the same numbers, so each knows what it was sent. */
#include "tests/mpi/ring.h"

enum { MOST_LEVELS = 4, MARGIN = 24 };

typedef struct {
  int32_t levels;
  size_t element, counts[MOST_LEVELS + 1], dst_strides[MOST_LEVELS], src_strides[MOST_LEVELS];
  size_t dst_extent, src_extent;
} shape_t;

static size_t below(size_t bound) {
  static uint64_t state = 28;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % bound;
}

static void write_pattern(uint8_t *bytes, size_t size, int owner) {
  for (size_t i = 0; i < size; i++)
    bytes[i] = (uint8_t)(1 + (i * 7 + (i >> 11) + (size_t)owner * 31) % 251);
}

static void model(uint8_t *dst, const uint8_t *src, const shape_t *shape) {
  size_t runs = 1;
  for (int32_t k = 1; k <= shape->levels; k++)
    runs *= shape->counts[k];
  for (size_t run = 0; run < runs; run++) {
    size_t to = 0, from = 0, rest = run;
    for (int32_t k = 1; k <= shape->levels; rest /= shape->counts[k++]) {
      to += rest % shape->counts[k] * shape->dst_strides[k - 1];
      from += rest % shape->counts[k] * shape->src_strides[k - 1];
    }
    memcpy(dst + to * shape->element, src + from * shape->element,
           shape->counts[0] * shape->element);
  }
}

static void carry(bool is_put, uint8_t *dst, uint8_t *src, shape_t *shape) {
  if (!shape->levels && is_put)
    PUT(dst, src, shape->dst_extent);
  else if (!shape->levels)
    GET(dst, src, shape->dst_extent);
  else if (is_put)
    chpl_gpu_comm_put_strd(HOST, dst, shape->dst_strides, next, HOST, src, shape->src_strides,
                           shape->counts, shape->levels, shape->element, 0, HERE);
  else
    chpl_gpu_comm_get_strd(HOST, dst, shape->dst_strides, next, HOST, src, shape->src_strides,
                           shape->counts, shape->levels, shape->element, 0, HERE);
}

static void try_shape(shape_t *shape, bool is_put, chpl_gpu_ptr_kind_t local,
                      chpl_gpu_ptr_kind_t remote) {
  size_t dst_offset = below(MARGIN), src_offset = below(MARGIN);
  size_t dst_size = shape->dst_extent + MARGIN, src_size = shape->src_extent + src_offset;
  uint8_t *dst = memory_of_kind(is_put ? remote : local, dst_size);
  uint8_t *src = memory_of_kind(is_put ? local : remote, src_size);
  uint8_t *pattern = malloc(src_size), *wanted = calloc(dst_size, 1), *found = malloc(dst_size);
  CHECK(pattern && wanted && found);
  write_pattern(pattern, src_size, rank);
  chpl_gpu_copy(src, pattern, src_size, HERE);
  chpl_gpu_task_fence();

  uint8_t *theirs = next_ranks(is_put ? dst : src);
  carry(is_put, (is_put ? theirs : dst) + dst_offset, (is_put ? src : theirs) + src_offset, shape);
  meet();

  write_pattern(pattern, src_size, is_put ? previous : next);
  model(wanted + dst_offset, pattern + src_offset, shape);
  chpl_gpu_copy(found, dst, dst_size, HERE);
  CHECK(memcmp(found, wanted, dst_size) == 0);
  free(pattern), free(wanted), free(found);
  release(dst), release(src);
}

/* The last is for the caller's side only. */
static const chpl_gpu_ptr_kind_t kinds[] = {CHPL_GPU_PTR_DEVICE, CHPL_GPU_PTR_PINNED,
                                            CHPL_GPU_PTR_UNIFIED, CHPL_GPU_PTR_REGISTERED,
                                            CHPL_GPU_PTR_HOST};

static void try_size(size_t size, bool is_put, size_t local, size_t remote) {
  shape_t shape = {.element = 1, .counts = {size}, .dst_extent = size, .src_extent = size};
  try_shape(&shape, is_put, kinds[local], kinds[remote]);
}

void any_size_arrives_between_any_kinds(void) {
  static const size_t edges[] = {1, 8, 8192, 8193, 131071, 131072, 131073, LARGER};
  for (int is_put = 0; is_put < 2; is_put++) {
    for (size_t i = 0; i < COUNT_OF(edges); i++)
      try_size(edges[i], is_put, 0, 0);
    for (size_t local = 0; local < COUNT_OF(kinds); local++)
      for (size_t remote = 0; remote < COUNT_OF(kinds) - 1; remote++) {
        try_size(1 + below(8192), is_put, local, remote);
        try_size(8193 + below(LARGE), is_put, local, remote);
      }
  }
}

static shape_t shape_with(size_t element, int32_t levels, const size_t *counts) {
  shape_t shape = {.element = element, .levels = levels, .counts = {counts[0]}};
  size_t dst = counts[0], src = counts[0];
  for (int32_t k = 1; k <= levels; k++) {
    shape.counts[k] = counts[k];
    dst += (counts[k] - 1) * (shape.dst_strides[k - 1] = dst + below(3));
    src += (counts[k] - 1) * (shape.src_strides[k - 1] = src + 1 + below(3));
  }
  shape.dst_extent = dst * element;
  shape.src_extent = src * element;
  return shape;
}

void any_shape_arrives(void) {
  /* Of doubles, with pieces that end inside the run, and inside each level. */
  static const size_t cut_at[][3] = {{20000, 2, 2}, {1, 20000, 2}, {3, 50, 400}};
  for (int is_put = 0; is_put < 2; is_put++) {
    for (size_t i = 0; i < COUNT_OF(cut_at); i++) {
      shape_t shape = shape_with(sizeof(double), 2, cut_at[i]);
      try_shape(&shape, is_put, CHPL_GPU_PTR_DEVICE, CHPL_GPU_PTR_DEVICE);
    }
    for (int round = 0; round < 20; round++) {
      size_t counts[MOST_LEVELS + 1];
      for (size_t k = 0; k < COUNT_OF(counts); k++)
        counts[k] = 1 + below(12);
      size_t element = 1 + below(8), local = below(COUNT_OF(kinds));
      shape_t shape = shape_with(element, 1 + (int32_t)below(MOST_LEVELS), counts);
      try_shape(&shape, is_put, kinds[local], kinds[below(COUNT_OF(kinds) - 1)]);
    }
  }
}
