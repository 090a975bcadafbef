/* A language's own transport, with no MPI. Its other node is this process's memory. */
#include "tests/mpi/support.h"

static int calls;
static chpl_gpu_status_t answer;

static chpl_gpu_status_t put(chpl_gpu_transfer_t *transfer) {
  calls++;
  CHECK(transfer->node == 0 && !transfer->local.levels && transfer->commID == 5);
  if (answer == CHPL_GPU_ERR_DEVICE)
    return chpl_gpu_fail(answer, "the link to %s is down", "zero");
  return answer ? answer : chpl_gpu_transport_pack(transfer->remote.base, &transfer->local, NULL);
}

static chpl_gpu_status_t get(chpl_gpu_transfer_t *transfer) {
  chpl_gpu_status_t status = chpl_gpu_transport_admit(&transfer->remote);
  return status ? status : chpl_gpu_transport_unpack(&transfer->local, transfer->remote.base, NULL);
}

static chpl_gpu_status_t never_called(chpl_gpu_transfer_t *transfer) {
  CHECK(!transfer);
  return CHPL_GPU_OK;
}

/* As an older program would have it, without the strided members. */
static chpl_gpu_transport_t node_of_three(c_nodeid_t node) {
  return (chpl_gpu_transport_t){
      offsetof(chpl_gpu_transport_t, put_strided), node, 3, put, get, never_called, never_called};
}

static void bad_settings_are_refused(void) {
  chpl_gpu_transport_t transport = node_of_three(3);
  CHECK_ERROR(INVALID, "node is 3, but it counts 3", chpl_gpu_set_transport(&transport));
  transport = node_of_three(1);
  transport.get = NULL;
  CHECK_ERROR(INVALID, "no put or no get", chpl_gpu_set_transport(&transport));
  transport.size = 0;
  CHECK_ERROR(INVALID, "sizeof(chpl_gpu_transport_t)", chpl_gpu_set_transport(&transport));
  CHECK_ERROR(INVALID, "number 2 of 2", chpl_gpu_share_devices(2, 2));
}

static void the_hooks_supply_one(void) {
  chpl_gpu_transport_t transport = node_of_three(2);
  chpl_gpu_set_hooks(
      &(chpl_gpu_hooks_t){.size = sizeof(chpl_gpu_hooks_t), .transport = &transport});
  transport.node = 0;
  chpl_gpu_init();
  CHECK(node_in_kernel() == 2);
  CHECK_ERROR(INVALID, "before chpl_gpu_init", chpl_gpu_share_devices(0, 1));
}

static void an_installed_one_stands_in(void) {
  chpl_gpu_transport_t transport = node_of_three(1);
  chpl_gpu_set_transport(&transport);
  CHECK(node_in_kernel() == 1);
  chpl_gpu_set_transport(NULL);
  CHECK(node_in_kernel() == 2);
}

static void put_takes_each_run(void) {
  char far[] = "..........", *block = memory_of_kind(CHPL_GPU_PTR_DEVICE, 8);
  chpl_gpu_copy(block, "abcdefgh", 8, HERE);
  chpl_gpu_comm_put_strd(0, far, (size_t[]){2, 5}, 0, HOST, block, (size_t[]){4, 2},
                         (size_t[]){1, 2, 2}, 2, 1, 5, HERE);
  CHECK(calls == 4 && strcmp(far, "a.e..c.g..") == 0);
  release(block);
}

static void a_failure_is_raised_once_at_the_callers_line(void) {
  char byte = 0;
  answer = CHPL_GPU_ERR_DEVICE;
  CHECK_ERROR(DEVICE, "the link to zero is down",
              chpl_gpu_comm_put(0, HOST, &byte, HOST, &byte, 1, 5, 61, 0));
  CHECK(chpl_gpu_last_error_info()->line == 61);
  answer = CHPL_GPU_ERR_UNSUPPORTED;
  CHECK_ERROR(UNSUPPORTED, "did not say why",
              chpl_gpu_comm_put(0, HOST, &byte, HOST, &byte, 1, 5, HERE));
  CHECK_ERROR(BAD_POINTER, "not inside a live block",
              chpl_gpu_comm_get(HOST, &byte, 0, HOST, &byte, 1, 5, HERE));
}

int main(void) {
  static const test_t tests[] = {TEST(bad_settings_are_refused), TEST(the_hooks_supply_one),
                                 TEST(an_installed_one_stands_in), TEST(put_takes_each_run),
                                 TEST(a_failure_is_raised_once_at_the_callers_line)};
  for (size_t i = 0; i < COUNT_OF(tests); i++)
    tests[i].run();
  chpl_gpu_finalize();
  printf("%zu passed, 0 failed, 0 skipped\n", COUNT_OF(tests));
}
