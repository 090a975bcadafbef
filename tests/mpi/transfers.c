/* What transfers promise, on any number of ranks. */
#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "tests/mpi/ring.h"

static int32_t *device_ints(size_t bytes) {
  return memory_of_kind(CHPL_GPU_PTR_DEVICE, bytes);
}

static void store_later(int32_t *out, int32_t value, size_t bytes, int milliseconds) {
  LAUNCH("store_later", (void *)&out, &value, &(int64_t){(int64_t)(bytes / sizeof *out)},
         &(int64_t){ticks_in(milliseconds)});
}

static bool holds(const int32_t *ints, size_t bytes, int32_t value) {
  return read_int(ints) == value && read_int(ints + bytes / sizeof *ints - 1) == value;
}

static void a_transfer_follows_the_callers_kernels(void) {
  bool was_sync = chpl_gpu_set_task_sync(false);
  for (size_t bytes = 8; bytes < LARGE; bytes *= 10000) {
    int32_t *mine = device_ints(bytes), *inbox = device_ints(bytes), *theirs = next_ranks(inbox);
    store_later(mine, 100 + rank, bytes, 15);
    PUT(theirs, mine, bytes);
    chpl_gpu_task_fence();
    meet();
    CHECK(holds(inbox, bytes, 100 + previous));
    store_later(mine, -1, bytes, 15);
    GET(mine, theirs, bytes);
    CHECK(holds(mine, bytes, 100 + rank));
    meet();
    release(mine), release(inbox);
  }
  chpl_gpu_set_task_sync(was_sync);
}

static void a_halt_is_raised_before_anything_is_sent(void) {
  int32_t *inbox = device_ints(4), *theirs = next_ranks(inbox), one = 1;
  bool was_sync = chpl_gpu_set_task_sync(false);
  LAUNCH("halt", NULL);
  CHECK_ERROR(HALT, "this launch fails", PUT(theirs, &one, 4));
  chpl_gpu_set_task_sync(was_sync);
  meet();
  CHECK(read_int(inbox) == 0);
  release(inbox);
}

static void round_trip(int32_t *theirs, size_t bytes, int32_t value) {
  int32_t *host = memory_of_kind(CHPL_GPU_PTR_HOST, bytes);
  size_t last = bytes / sizeof *host - 1;
  host[0] = host[last] = value;
  PUT(theirs, host, bytes);
  host[0] = host[last] = 0;
  GET(host, theirs, bytes);
  CHECK(host[0] == value && host[last] == value);
  release(host);
}

/* Rank 1 waits in a kernel that only rank 0's last put can end. */
static void a_transfer_does_not_wait_for_the_owners_kernels(void) {
  for (int own_streams = 0; own_streams < 2; own_streams++) {
    int32_t *block = device_ints(LARGE), *theirs = next_ranks(block);
    int *flags = memory_of_kind(CHPL_GPU_PTR_PINNED, 3 * sizeof *flags);
    int *their_flags = next_ranks(flags), started = 0;
    chpl_gpu_use_stream_per_task = own_streams;
    if (rank == 1) {
      LAUNCH("wait_at_gate", (void *)&flags, &(int64_t){ticks_in(10000)});
      CHECK(read_int(&flags[2]));
    } else if (rank == 0) {
      while (!started)
        GET(&started, &their_flags[0], sizeof started);
      round_trip(theirs, 8, 5);
      round_trip(theirs, LARGE, 6);
      PUT(&their_flags[1], &started, sizeof started);
    }
    meet();
    release(block), release(flags);
  }
}

static void the_owner_may_be_computing(void) {
  int32_t *flag = memory_of_kind(CHPL_GPU_PTR_REGISTERED, 4), *theirs = next_ranks(flag), one = 1;
  while (rank && !__atomic_load_n(flag, __ATOMIC_ACQUIRE))
    continue;
  PUT(theirs, &one, 4);
  meet();
  CHECK(*flag == 1);
  release(flag);
}

/* A receive that takes anything would take the library's messages, if they shared a communicator.
 */
static void the_owner_may_be_blocked_in_mpi(void) {
  int32_t *block = device_ints(LARGE), *theirs = next_ranks(block), value = 77;
  meet();
  if (rank == 1) {
    MPI_Status status;
    MPI_Recv(&value, 1, MPI_INT32_T, MPI_ANY_SOURCE, MPI_ANY_TAG, ring, &status);
    CHECK(status.MPI_TAG == 9 && holds(block, LARGE, value));
  } else if (rank == 0) {
    round_trip(theirs, LARGE, value);
    MPI_Send(&value, 1, MPI_INT32_T, 1, 9, ring);
  }
  meet();
  release(block);
}

static void an_idle_rank_burns_no_core(void) {
  int32_t *block = device_ints(8);
  round_trip(next_ranks(block), 8, 1);
  meet();
  clock_t before = clock();
  usleep(250000);
  CHECK(clock() - before < CLOCKS_PER_SEC / 20);
  meet();
  release(block);
}

static void a_bad_rank_is_refused(void) {
  int32_t value = 0;
  CHECK_ERROR(INVALID, "there is no node -1",
              chpl_gpu_comm_put(-1, HOST, &value, HOST, &value, 4, 0, HERE));
  CHECK_ERROR(INVALID, "there is no node",
              chpl_gpu_comm_get(HOST, &value, ranks, HOST, &value, 0, 0, HERE));
}

static void check_refused(char *remote, size_t bytes, const char *text) {
  int32_t *mine = device_ints(bytes + 4);
  chpl_gpu_memset(mine, 1, bytes);
  CHECK_ERROR(BAD_POINTER, text, PUT(remote, mine, bytes));
  CHECK_ERROR(BAD_POINTER, "cannot get from node", GET(mine, remote, bytes));
  const chpl_gpu_error_t *error = chpl_gpu_last_error_info();
  CHECK(error->line == __LINE__ - 2 && strcmp(error->file, __FILE__) == 0);
  CHECK(read_int(mine) == 0x01010101);
  release(mine);
}

static void a_bad_range_is_refused(void) {
  static const char outside[] = "not inside a live block or registered memory";
  char *block = (char *)device_ints(LARGE), *host = memory_of_kind(CHPL_GPU_PTR_HOST, LARGE);
  char *theirs = next_ranks(block), *their_host = next_ranks(host);
  chpl_gpu_hostmem_register(host + 100, 100);
  chpl_gpu_hostmem_register(host + 150, 100);
  meet();
  for (size_t bytes = 200; bytes < LARGE; bytes *= 1000) {
    check_refused(NULL, bytes, "is NULL");
    check_refused((char *)4096, bytes, outside);
    check_refused(their_host, bytes, outside);
    check_refused(their_host + 100, bytes, outside);
    check_refused(theirs + LARGE - bytes + 1, bytes, "runs past the end of a device block");
  }
  size_t counts[] = {1, 3}, near[] = {1}, far[] = {LARGE / 2};
  CHECK_ERROR(
      BAD_POINTER, "runs past the end of a device block",
      chpl_gpu_comm_put_strd(HOST, theirs, far, next, HOST, host, near, counts, 1, 1, 0, HERE));
  CHECK_ERROR(BAD_POINTER, "the put's source", PUT(theirs, block + 1, LARGE));
  CHECK_ERROR(INVALID, "there is no device 64",
              chpl_gpu_comm_put(next, 64, theirs, HOST, host, 4, 0, HERE));
  PUT(NULL, NULL, 0);
  round_trip((int32_t *)(their_host + 100), 148, 3);
  meet();
  CHECK(holds((int32_t *)block, LARGE, 0));
  chpl_gpu_hostmem_unregister(host + 100);
  chpl_gpu_hostmem_unregister(host + 150);
  char *freed = (char *)device_ints(64), *their_freed = next_ranks(freed);
  release(freed);
  meet();
  CHECK_ERROR(BAD_POINTER, "cannot put to node", PUT(their_freed, host, 8));
  CHECK_ERROR(BAD_POINTER, outside, PUT(their_host + 100, host, 8));
  meet();
  release(block), release(host);
}

static void a_recording_refuses_a_transfer(void) {
  int32_t *block = device_ints(4), *theirs = next_ranks(block);
  chpl_gpu_record_begin(HERE);
  CHECK_ERROR(INVALID, "while recording", PUT(theirs, block, 4));
  chpl_gpu_record_free(chpl_gpu_record_end(HERE));
  meet();
  release(block);
}

/* Only rank 0 calls, so the others' counts show whether serving is counted. */
static void only_the_caller_counts(void) {
  int32_t *block = device_ints(LARGE), *theirs = next_ranks(block);
  int32_t *pinned = memory_of_kind(CHPL_GPU_PTR_PINNED, LARGE), *their_pinned = next_ranks(pinned);
  size_t counts[] = {1, 9000}, strides[] = {2};
  chpl_gpu_resetDiagnosticsHere();
  chpl_gpu_startDiagnosticsHere(false, HERE);
  meet();
  if (rank == 0) {
    PUT(theirs, block, LARGE);
    chpl_gpu_comm_get_strd(0, block, strides, next, 0, theirs, strides, counts, 1, 4, 0, HERE);
    GET(block, theirs, 8);
    PUT(theirs, pinned, 8);
    GET(block, their_pinned, LARGE);
    GET(pinned, theirs, LARGE);
    chpl_gpu_comm_put(next, 0, their_pinned, 0, pinned, 8, 0, HERE);
  }
  meet();
  chpl_gpu_stopDiagnosticsHere(HERE);
  chpl_gpuDiagnostics found, none = {0};
  chpl_gpuDiagnostics wanted = {.device_to_device = 3, .host_to_device = 2, .device_to_host = 1};
  chpl_gpu_getDiagnosticsHere(&found);
  CHECK(memcmp(&found, rank ? &none : &wanted, sizeof found) == 0);
  release(block), release(pinned);
}

static void kernels_and_verbose_lines_carry_the_rank(void) {
  CHECK(node_in_kernel() == rank);
  int32_t *block = device_ints(8), *theirs = next_ranks(block);
  char found[512] = "", wanted[512];
  FILE *real = stdout;
  CHECK((stdout = fmemopen(found, sizeof found, "w")));
  chpl_gpu_startVerboseHere(false, false, HERE);
  meet();
  chpl_gpu_comm_get(0, block + 1, next, 0, theirs, 4, 42, 7, chpl_gpu_register_filename("a.chpl"));
  meet();
  chpl_gpu_stopVerboseHere(HERE);
  (void)fclose(stdout);
  stdout = real;
  (void)snprintf(wanted, sizeof wanted,
                 "%d (gpu 0): a.chpl:7: copy from device (0) to device (0), 4 bytes, commid 42\n",
                 rank);
  CHECK(strcmp(found, wanted) == 0);
  release(block);
}

static void *make_round_trips(void *theirs) {
  int32_t value = (int32_t)((uintptr_t)theirs % 1000003 + 1);
  round_trip(theirs, 8, value);
  round_trip(theirs, LARGE, -value);
  return NULL;
}

/* More than there are channels, or jobs in a server. */
static void many_tasks_transfer_at_once(void) {
  pthread_t threads[20];
  char *block = (char *)device_ints(COUNT_OF(threads) * LARGE), *theirs = next_ranks(block);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    CHECK(pthread_create(&threads[i], NULL, make_round_trips, theirs + i * LARGE) == 0);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    pthread_join(threads[i], NULL);
  meet();
  release(block);
}

static void run(const test_t *tests, size_t count) {
  for (const test_t *test = tests; test < tests + count; test++) {
    test->run();
    meet();
    if (rank == 0)
      printf("ok %s\n", test->name);
    (void)fflush(stdout);
  }
}

int main(void) {
  static const test_t for_any[] = {TEST(any_size_arrives_between_any_kinds),
                                   TEST(any_shape_arrives),
                                   TEST(a_transfer_follows_the_callers_kernels),
                                   TEST(an_idle_rank_burns_no_core),
                                   TEST(a_bad_rank_is_refused),
                                   TEST(only_the_caller_counts),
                                   TEST(kernels_and_verbose_lines_carry_the_rank),
                                   TEST(many_tasks_transfer_at_once)};
  static const test_t for_several[] = {TEST(a_halt_is_raised_before_anything_is_sent),
                                       TEST(a_transfer_does_not_wait_for_the_owners_kernels),
                                       TEST(the_owner_may_be_computing),
                                       TEST(the_owner_may_be_blocked_in_mpi),
                                       TEST(a_bad_range_is_refused),
                                       TEST(a_recording_refuses_a_transfer)};
  start_mpi(MPI_THREAD_MULTIPLE);
  chpl_gpu_mpi_init(ring);
  chpl_gpu_init();
  run(for_any, COUNT_OF(for_any));
  if (ranks > 1)
    run(for_several, COUNT_OF(for_several));
  chpl_gpu_mpi_finalize();
  chpl_gpu_finalize();
  MPI_Finalize();
  if (rank == 0)
    puts("all done");
}
