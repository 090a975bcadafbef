/* Tests that each need a job of their own. The argument names one. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/mpi/ring.h"

/* MPICH's locks are off inside its MPI_Finalize, so that thread must leave MPI to the serving one.
 */
static _Thread_local bool is_finalizing;

/* A tool, or an MPI that is linked first, passes the library's MPI_Finalize by like this. */
static void finalize_directly(void) {
  is_finalizing = true;
  PMPI_Finalize();
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  CHECK(!is_finalizing);
  return PMPI_Test(request, flag, status);
}

static void start_all(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  chpl_gpu_mpi_init(ring);
  chpl_gpu_init();
}

/* Each rank puts its number into the next, in small and in large. */
static void pass_ranks_round(void) {
  int32_t *inbox = memory_of_kind(CHPL_GPU_PTR_DEVICE, LARGE), *theirs = next_ranks(inbox);
  int32_t *mine = memory_of_kind(CHPL_GPU_PTR_PINNED, LARGE);
  mine[1] = 1 + rank;
  PUT(theirs, mine, LARGE);
  PUT(theirs, mine + 1, 4);
  meet();
  CHECK(read_int(inbox) == 1 + previous && read_int(inbox + 1) == 1 + previous);
  release(inbox), release(mine);
}

enum { WINDOW = 2 << 20, HUGE_WINDOWS = 1026 };
static const size_t marked_windows[] = {0, 512, 1023, 1024, HUGE_WINDOWS - 1};

/* Where devices are the host's memory, all windows but the marked ones are the same pages. */
static char *huge_memory(size_t bytes) {
  if (strcmp(chpl_gpu_backend_name(), "cpu") != 0)
    return chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, bytes, 0, HERE);
  int access = PROT_READ | PROT_WRITE, file = memfd_create("window", 0);
  char *memory = mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(memory != MAP_FAILED && ftruncate(file, WINDOW) == 0);
  for (size_t window = 0, marked = 0; window < HUGE_WINDOWS; window++) {
    if (window == marked_windows[marked])
      marked++;
    else
      CHECK(mmap(memory + window * WINDOW, WINDOW, access, MAP_SHARED | MAP_FIXED | MAP_POPULATE,
                 file, 0) != MAP_FAILED);
  }
  chpl_gpu_hostmem_register(memory, bytes);
  return memory;
}

/* Rank 0 puts, and then rank 1 gets. */
static void huge_transfers_arrive(void) {
  start_all();
  size_t bytes = (size_t)HUGE_WINDOWS * WINDOW;
  char *mine = huge_memory(bytes), *theirs = next_ranks(mine);
  for (int32_t caller = 0; caller < 2; caller++) {
    int32_t *marks[COUNT_OF(marked_windows)], first_mark = 100 * (caller + 1);
    for (int32_t i = 0; i < (int32_t)COUNT_OF(marks); i++) {
      marks[i] = (int32_t *)(mine + (marked_windows[i] + 1) * WINDOW) - 1;
      chpl_gpu_copy(marks[i], &(int32_t){rank ? 0 : first_mark + i}, sizeof(int32_t), HERE);
    }
    chpl_gpu_task_fence();
    meet();
    if (rank == 0 && caller == 0)
      PUT(theirs, mine, bytes);
    if (rank == 1 && caller == 1)
      GET(mine, theirs, bytes);
    meet();
    for (int32_t i = 0; i < (int32_t)COUNT_OF(marks); i++)
      CHECK(read_int(marks[i]) == first_mark + i);
  }
}

static pthread_t language_thread;
static atomic_bool hooks_have_yielded;

static void **task_slot(void) {
  static void *slot;
  CHECK(pthread_equal(pthread_self(), language_thread));
  return &slot;
}

static void yield(void) {
  task_slot();
  hooks_have_yielded = true;
  sched_yield();
}

static c_sublocid_t requested_device(void) {
  task_slot();
  return 0;
}

/* They are set after mpi_init, used by the caller's waits, and never called by the server. */
static void hooks_are_kept(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  chpl_gpu_mpi_init(ring);
  language_thread = pthread_self();
  chpl_gpu_set_hooks(&(chpl_gpu_hooks_t){.size = sizeof(chpl_gpu_hooks_t),
                                         .task_slot = task_slot,
                                         .yield = yield,
                                         .requested_device = requested_device});
  chpl_gpu_init();
  CHECK(chpl_gpu_running_on_gpu_locale());
  pass_ranks_round();
  int32_t *pinned = memory_of_kind(CHPL_GPU_PTR_PINNED, 4), *theirs = next_ranks(pinned), value;
  hooks_have_yielded = false;
  /* No device is involved, so only the wait for a server that has gone to sleep can yield. */
  for (int tries = 0; tries < 100 && !hooks_have_yielded; tries++) {
    usleep(20000);
    GET(&value, theirs, 4);
  }
  CHECK(hooks_have_yielded);
  chpl_gpu_mpi_finalize();
  CHECK(chpl_gpu_running_on_gpu_locale());
}

static void calls_come_in_any_order(void) {
  CHECK_ERROR(INVALID, "before MPI_Init_thread", chpl_gpu_mpi_init(MPI_COMM_WORLD));
  start_mpi(MPI_THREAD_MULTIPLE);
  CHECK_ERROR(INVALID, "without chpl_gpu_mpi_init", chpl_gpu_mpi_finalize());
  CHECK_ERROR(INVALID, "MPI_COMM_NULL", chpl_gpu_mpi_init(MPI_COMM_NULL));

  /* Rank 1 has not started its runtime, and the others have loaded their kernels. */
  int32_t value = 0;
  if (rank != 1) {
    chpl_gpu_init();
    CHECK(node_in_kernel() == 0);
  }
  chpl_gpu_mpi_init(ring);
  CHECK_ERROR(INVALID, "already", chpl_gpu_mpi_init(ring));
  if (rank == 0)
    CHECK_ERROR(INVALID, "node 1: called before chpl_gpu_init", PUT(&value, &value, 4));
  meet();
  if (rank == 1)
    chpl_gpu_init();
  CHECK(node_in_kernel() == rank);
  pass_ranks_round();
  chpl_gpu_finalize();
  chpl_gpu_mpi_finalize();
  CHECK(chpl_gpu_num_devices == -1);

  /* Again in pairs, in reverse order, and left for MPI_Finalize to end. */
  chpl_gpu_init();
  CHECK_ERROR(INVALID, "no transport",
              chpl_gpu_comm_put(1, HOST, &value, HOST, &value, 4, 0, HERE));
  MPI_Comm pair;
  MPI_Comm_split(ring, rank / 2, -rank, &pair);
  join_ring(pair);
  chpl_gpu_mpi_init(pair);
  CHECK(node_in_kernel() == rank);
  pass_ranks_round();
  MPI_Comm_free(&pair);
  MPI_Finalize();
  CHECK(node_in_kernel() == 0);
  CHECK_ERROR(INVALID, "after MPI_Finalize", chpl_gpu_mpi_init(MPI_COMM_WORLD));
}

static int refuse_copy(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *copied) {
  (void)comm, (void)key, (void)extra, (void)value, (void)copy;
  *copied = 0;
  CHECK(!"the program's attribute is left alone");
  return MPI_SUCCESS;
}

static void the_programs_hints_and_attributes_are_not_taken_over(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  MPI_Info hints;
  MPI_Comm hinted;
  int key;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "mpi_assert_no_any_source", "true");
  MPI_Info_set(hints, "mpi_assert_allow_overtaking", "true");
  MPI_Comm_dup_with_info(ring, hints, &hinted);
  MPI_Info_free(&hints);
  MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(hinted, key, NULL);
  chpl_gpu_mpi_init(hinted);
  MPI_Comm_free(&hinted);
  MPI_Comm_free_keyval(&key);
  chpl_gpu_init();
  pass_ranks_round();
}

/* Rank 1 returns at once, and so is inside MPI_Finalize for nearly all of it. */
static void put_and_get_on_rank_0(void) {
  enum { BYTES = 4 << 20, LAST = BYTES / 4 - 1 };
  int32_t *mine = memory_of_kind(CHPL_GPU_PTR_PINNED, BYTES), *theirs = next_ranks(mine);
  for (int32_t round = 1; rank == 0 && round <= 200; round++) {
    mine[LAST] = round;
    if (round % 10 == 0)
      PUT(theirs, mine, BYTES);
    else
      PUT(theirs + LAST, mine + LAST, 4);
    int32_t seen = 0;
    GET(&seen, theirs + LAST, 4);
    CHECK(seen == round);
  }
}

static int expect_no_transport(MPI_Comm self, int key, void *value, void *extra) {
  (void)self, (void)key, (void)value, (void)extra;
  CHECK(node_in_kernel() == 0);
  return chpl_gpu_mpi_finalize() == CHPL_GPU_OK ? MPI_SUCCESS : MPI_ERR_OTHER;
}

/* The attribute's callback is the first thing that MPI's own MPI_Finalize runs. */
static void a_rank_serves_while_it_leaves(void) {
  start_all();
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, expect_no_transport, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Comm_free_keyval(&key);
  put_and_get_on_rank_0();
}

static void a_rank_serves_inside_mpis_own_finalize(void) {
  start_all();
  put_and_get_on_rank_0();
  finalize_directly();
}

static void too_few_threads_are_refused(void) {
  start_mpi(MPI_THREAD_FUNNELED);
  CHECK_ERROR(UNSUPPORTED, "needs MPI_THREAD_MULTIPLE, but MPI provides MPI_THREAD_FUNNELED",
              chpl_gpu_mpi_init(ring));
}

/* Rank 0 waits for ever, unless rank 1's error ends it. */
static void an_error_ends_the_job(void) {
  start_all();
  if (rank == 1)
    chpl_gpu_comm_get(HOST, &rank, ranks, HOST, &rank, sizeof rank, 0, HERE);
  meet();
}

static void *driver_function(const char *name) {
  void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  CHECK(function);
  return function;
}

static bool has_context(int ordinal) {
  int (*get_state)(int, unsigned *, int *) = driver_function("cuDevicePrimaryCtxGetState");
  int active = 0;
  CHECK(get_state(ordinal, &(unsigned){0}, &active) == 0);
  return active;
}

/* Five GPUs among two ranks, or two among four. Other libraries still see them all. */
static void gpus_are_shared(void) {
  start_all();
  int total = ranks == 2 ? 5 : 2, visible = 0;
  int first = ranks == 2 ? 2 * rank : rank / 2, count = ranks == 2 ? 2 + rank : 1;
  CHECK(chpl_gpu_num_devices == count);
  for (int device = 0; device < count; device++) {
    CHECK(!has_context(first + device));
    chpl_gpu_set_device(device);
    CHECK(node_in_kernel() == rank && has_context(first + device));
  }
  pass_ranks_round();
  int (*get_count)(int *) = driver_function("cuDeviceGetCount");
  CHECK(get_count(&visible) == 0 && visible == total);
  for (int ordinal = 0; ordinal < total; ordinal++)
    CHECK(has_context(ordinal) == (ordinal >= first && ordinal < first + count));
}

/* Under control groups each pair of ranks has four GPUs of its own, by the same numbers. */
static void gpus_are_shared_only_by_those_who_see_them(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  setenv("GPU_DOUBLE_FIRST_BUS", rank < ranks / 2 ? "1" : "5", 1);
  chpl_gpu_mpi_init(ring);
  chpl_gpu_init();
  CHECK(chpl_gpu_num_devices == 8 / ranks);
  CHECK(chpl_gpu_query_attribute(0, CHPL_GPU_ATTRIBUTE__PCI_BUS_ID) == 1 + rank * 8 / ranks);
}

/* Rank 1's kernel faults, on the double alone, and nobody on that rank has noticed yet. */
static void a_lost_device_fails_the_transfer(void) {
  start_all();
  driver_function("gpu_double_calls");
  int32_t *block = memory_of_kind(CHPL_GPU_PTR_DEVICE, LARGER), *theirs = next_ranks(block);
  PUT(theirs, block, LARGER);
  meet();
  if (rank == 1) {
    chpl_gpu_push_error_handler(NULL, NULL);
    chpl_gpu_set_task_sync(false);
    LAUNCH("read_node", &(void *){NULL});
    int (*synchronize)(void *) = driver_function("cuStreamSynchronize");
    CHECK(synchronize(chpl_gpu_native_stream()) != 0);
  }
  meet();
  if (rank == 0) {
    CHECK_ERROR(DEVICE, "cannot get from node 1", GET(block, theirs, LARGER));
    CHECK_ERROR(DEVICE, "cannot put to node 1", PUT(theirs, block, LARGER));
    CHECK_ERROR(DEVICE, "lost", GET(block, theirs, 8));
    CHECK(node_in_kernel() == 0);
  }
}

int main(int argc, char **argv) {
  static const test_t tests[] = {TEST(huge_transfers_arrive),
                                 TEST(hooks_are_kept),
                                 TEST(calls_come_in_any_order),
                                 TEST(too_few_threads_are_refused),
                                 TEST(an_error_ends_the_job),
                                 TEST(gpus_are_shared),
                                 TEST(gpus_are_shared_only_by_those_who_see_them),
                                 TEST(a_lost_device_fails_the_transfer),
                                 TEST(a_rank_serves_while_it_leaves),
                                 TEST(a_rank_serves_inside_mpis_own_finalize),
                                 TEST(the_programs_hints_and_attributes_are_not_taken_over)};
  const test_t *test = tests;
  while (argc == 2 && test < tests + COUNT_OF(tests) && strcmp(test->name, argv[1]) != 0)
    test++;
  CHECK(argc == 2 && test < tests + COUNT_OF(tests));
  test->run();
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (!finalized)
    MPI_Finalize();
  puts("all done");
}
