/* Algorithms whose results stay on the device, in order and in recordings. */
#include "tests/conformance/algorithms/plain.h"

TEST(a_reduction_to_device_memory_has_the_hosts_bits) {
  char *result = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 16);
  for (int round = 0; round < 12; round++) {
    chpl_gpu_type_t type = round % 2 ? CHPL_GPU_TYPE_FLOAT : (chpl_gpu_type_t)random_below(TYPES);
    chpl_gpu_op_t op = (chpl_gpu_op_t)(round % 3);
    size_t n = round < 3 ? 0 : random_below(round < 9 ? 3000 : 70000);
    const void *data = guarded_array(draw_input(type, INPUT_ANY_BITS, n), n * width_of(type), 0);
    int64_t wanted[2] = {0};
    store(result, wanted, sizeof wanted);
    assert_ok(chpl_gpu_reduce(op, type, data, n, &wanted[0], &wanted[1], HERE));
    assert_ok(chpl_gpu_reduce(op, type, data, n, result, (int64_t *)result + 1, HERE));
    assert_memory_equal(fetch(result, sizeof wanted), wanted, sizeof wanted);
  }
  /* These sums are finite, and each order of the blocks' parts rounds them differently. */
  for (size_t n = 30011; n < 300000; n *= 3) {
    float *numbers = host_memory(n * sizeof *numbers), sum;
    for (size_t i = 0; i < n; i++)
      numbers[i] = (float)random_below(1 << 24) - 0x1p23F;
    const void *data = array_of(numbers, n * sizeof *numbers);
    assert_ok(chpl_gpu_reduce(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_FLOAT, data, n, &sum, NULL, HERE));
    assert_ok(chpl_gpu_reduce(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_FLOAT, data, n, result, NULL, HERE));
    assert_memory_equal(fetch(result, sizeof sum), &sum, sizeof sum);
  }
}

TEST(a_reduction_to_device_memory_does_not_wait) {
  int *data = array_of((int[]){4, 5}, 2 * sizeof *data);
  int *sum = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, sizeof *sum);
  /* Loading the kernels may wait. */
  assert_ok(chpl_gpu_reduce(CHPL_GPU_OP_MIN, CHPL_GPU_TYPE_INT32, data, 2, sum, NULL, HERE));
  gate_t *gate = new_gate();
  bool was_sync = chpl_gpu_set_task_sync(false);
  launch_gated(gate);
  assert_ok(chpl_gpu_reduce(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_INT32, data, 2, sum, NULL, HERE));
  open_gate(gate);
  chpl_gpu_task_fence();
  chpl_gpu_set_task_sync(was_sync);
  assert_true(gate->passed);
  assert_int_equal(load_int(sum), 9);
}

TEST(a_recording_sorts_selects_scans_and_reduces_at_each_replay) {
  enum { N = 20000, BYTES = N * sizeof(int32_t), BINS = 4 };
  const chpl_gpu_type_t type = CHPL_GPU_TYPE_INT32;
  bool *chosen = host_memory(N);
  for (size_t i = 0; i < N; i += 2)
    chosen[i] = true;
  const bool *flags = array_of(chosen, N);
  int32_t *data = zeroed_array(BYTES);
  int64_t *results = zeroed_array((2 + BINS) * sizeof *results);
  assert_ok(chpl_gpu_record_begin(HERE));
  assert_ok(chpl_gpu_histogram(type, (uint64_t *)results + 2, BINS, -2, 2, data, N, HERE));
  assert_ok(chpl_gpu_sort(type, data, data, N, HERE));
  assert_ok(chpl_gpu_select(sizeof *data, data, data, flags, N, &results[0], HERE));
  assert_ok(chpl_gpu_inclusive_scan(CHPL_GPU_OP_SUM, type, data, data, N / 2, HERE));
  assert_ok(chpl_gpu_reduce(CHPL_GPU_OP_XOR, type, data, N / 2, &results[1], NULL, HERE));
  void *recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
  for (int round = 0; round < 2; round++) {
    const int32_t *input = draw_input(type, INPUT_TIES, N);
    const size_t *order = plain_order(type, input, N);
    int64_t wanted[2 + BINS] = {N / 2};
    for (int32_t i = 0, sum = 0; i < N; i++) {
      if (i % 2 == 0)
        wanted[1] ^= (uint32_t)(sum += input[order[i]]);
      if (input[i] < 2)
        wanted[2 + input[i] + 2]++;
    }
    store(data, input, BYTES);
    assert_ok(chpl_gpu_replay(recording, HERE));
    assert_memory_equal(fetch(results, sizeof wanted), wanted, sizeof wanted);
  }
}
