/* The limits of launches, strided copies and handlers: each is reached, and passed by one. */
#include "tests/conformance/limits/widest.h"
#include "tests/conformance/mirror.h"

#define QUOTED(name) #name
#define NAME_OF(kernel) QUOTED(kernel)

TEST(limit_4008_bytes_in_1001_arguments_arrive_intact) {
  const size_t size = WIDEST_INTS * sizeof(int);
  int *values = random_bytes(size), *out = zeroed_array(size);
  void *cfg = cfg_for(NULL, "store_widest", 1, 1, 0);
  chpl_gpu_arg_pass(cfg, &out);
  for (int i = 0; i < WIDEST_INTS; i++)
    assert_ok(chpl_gpu_arg_value(cfg, &values[i], sizeof *values));
  finish_launch(cfg, NULL);
  assert_memory_equal(fetch(out, size), values, size);
}

TEST(limit_a_message_keeps_its_end_after_a_long_name) {
  assert_raises(LAUNCH(NAME_OF(LONG_NAMED_KERNEL), 1, 1, INT(0)), INVALID, "kernel 'long_", "...",
                "takes 0 arguments");
}

TEST(limit_a_config_takes_32768_arguments_and_no_more) {
  void *cfg = cfg_for(NULL, "count_threads", 1, 1, 0);
  for (int i = 0; i < 32768; i++)
    chpl_gpu_arg_pass(cfg, &cfg);
  assert_raises(chpl_gpu_arg_pass(cfg, &cfg), INVALID, "at most 32768 arguments");
  assert_raises(chpl_gpu_arg_value(cfg, &cfg, sizeof cfg), INVALID, "32768");
  assert_raises(chpl_gpu_arg_offload(cfg, &cfg, sizeof cfg), INVALID, "32768");
  assert_raises(chpl_gpu_arg_host_register(cfg, &cfg, sizeof cfg), INVALID, "32768");
  assert_raises(finish_launch(cfg, NULL), INVALID, "given 32768");
  assert_launches_work();
}

/* Every third level repeats, the outermost among them. The copy reverses the bits of each index, so
 * no two levels can be joined. */
enum { LEVELS = 32, BITS = 11, ELEMENTS = 1 << BITS };

static void reverse_bits(const mirror_t *to, const mirror_t *from, int32_t levels) {
  size_t counts[LEVELS + 2], dst_strides[LEVELS + 1] = {0}, src_strides[LEVELS + 1] = {0};
  for (size_t level = 0; level < COUNT(counts); level++)
    counts[level] = 1;
  for (int bit = 0, level = LEVELS; bit < BITS; bit++, level -= 3) {
    counts[level] = 2;
    dst_strides[level - 1] = (size_t)1 << bit;
    src_strides[level - 1] = ELEMENTS / 2 >> bit;
  }
  chpl_gpu_comm_put_strd(from->place, to->memory, dst_strides, 0, to->place, from->memory,
                         src_strides, counts, levels, 1, 0, SITE);
}

TEST(limit_a_strided_copy_has_32_levels_and_no_more) {
  const mirror_t *targets = new_mirrors(ELEMENTS), *sources = new_mirrors(ELEMENTS);
  for (size_t pair = 0; pair < (size_t)MIRRORS * MIRRORS; pair += 3) {
    const mirror_t *to = &targets[pair % MIRRORS], *from = &sources[pair / MIRRORS];
    assert_raises_at_site(reverse_bits(to, from, LEVELS + 1), INVALID, "33", "32");
    assert_mirrored(to);
    reverse_bits(to, from, LEVELS);
    for (size_t i = 0; i < ELEMENTS; i++) {
      size_t reversed = 0;
      for (int bit = 0; bit < BITS; bit++)
        reversed = reversed << 1 | (i >> bit & 1);
      to->model[i] = from->model[reversed];
    }
    assert_mirrored(to);
  }
}

PROGRAM(push_handlers_to_the_limit) {
  for (int i = 0; i < 64; i++)
    chpl_gpu_push_error_handler(NULL, NULL);
  printf("%d ", chpl_gpu_last_error());
  chpl_gpu_push_error_handler(NULL, NULL);
  puts(chpl_gpu_last_error_info()->message);
}

TEST(limit_a_task_has_64_handlers_and_no_more) {
  assert_string_equal(run_cleanly("push_handlers_to_the_limit", STRINGS(ON_CPU)),
                      "0 a task can push at most 64 error handlers\n");
}
