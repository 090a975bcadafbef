/* Joining the job, and leaving it in every way that a rank can. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/mpi/receivers.h"

MPI_Comm chg_mpi_comm;

static _Atomic pid_t joined_process; /* 0 outside mpi_init and mpi_finalize */
static atomic_bool holds_runtime, has_left_for_mpi;

void chg_mpi_hold_runtime(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (holds_runtime)
    return;
  pthread_mutex_lock(&lock);
  if (!holds_runtime)
    chpl_gpu_init();
  holds_runtime = true;
  pthread_mutex_unlock(&lock);
}

bool chg_mpi_thread_start(pthread_t *thread, void *(*run)(void *)) {
  sigset_t blocked, old;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &old);
  bool started = pthread_create(thread, NULL, run, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  if (started)
    pthread_setname_np(*thread, "chpl-gpu-mpi");
  return started;
}

/* Not every launcher ends the other ranks when one fails. */
static void at_exit(int status, void *unused) {
  (void)unused;
  if (joined_process != getpid() || status == EXIT_SUCCESS)
    return;
  (void)fflush(NULL);
  MPI_Abort(chg_mpi_comm, status);
}

/* MPICH's MPI_Finalize turns its locks off before it calls any callback, while our threads may be
 * inside MPI. So we take the call first, as MPI's profiling interface allows, and pass it on to the
 * next tool or to MPI. */
static int leave_and_finalize(void) {
  if (joined_process == getpid()) {
    chpl_gpu_mpi_finalize();
    has_left_for_mpi = true;
  }
  int (*next)(void) = (int (*)(void))dlsym(RTLD_NEXT, "MPI_Finalize");
  return next ? next() : PMPI_Finalize();
}

__attribute__((weak, alias("leave_and_finalize"), visibility("default"))) int MPI_Finalize(void);

/* Another MPI_Finalize may come before ours: a tool's, or that of an MPI that was linked first. */
static bool may_lose_locks(void) {
#ifdef MPICH
  return dlsym(dlopen(NULL, RTLD_LAZY), "MPI_Finalize") != (void *)leave_and_finalize;
#else
  return false;
#endif
}

/* This serves such a program, since MPI_Finalize starts by deleting the attributes of
 * MPI_COMM_SELF. Until the server has ended it must be the only thread that calls MPI. */
static int at_mpi_finalize(MPI_Comm self, int key, void *value, void *unused) {
  (void)self, (void)key, (void)value, (void)unused;
  if (joined_process) {
    chg_mpi_receivers_stop();
    chpl_gpu_mpi_finalize();
  }
  return MPI_SUCCESS;
}

static bool watch_ends(void) {
  static bool watching;
  if (watching || on_exit(at_exit, NULL) != 0)
    return watching;
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_mpi_finalize, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Comm_free_keyval(&key);
  return watching = true;
}

static uint32_t hash_bytes(uint32_t hash, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619; /* FNV-1a */
  return hash;
}

/* A launcher may have given each rank, or each group of them, its own GPUs already. */
static uint32_t hash_visible_devices(void) {
  static const char *const names[] = {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                      "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};
  uint32_t hash = 0;
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    for (const char *text = getenv(names[i]); text && *text; text++)
      hash = hash_bytes(hash, text, 1);
  return hash;
}

/* Under control groups the same numbers stand for other GPUs. A failure or a warning is left to
 * chpl_gpu_init, since the program may yet change the settings. */
static uint32_t hash_bus_addresses(void) {
  enum { MOST_DEVICES = 64 };
  chpl_gpu_pci_address_t addresses[MOST_DEVICES] = {0};
  bool was_quiet = chpl_gpu_no_cpu_mode_warning;
  chpl_gpu_no_cpu_mode_warning = true;
  chpl_gpu_push_error_handler(NULL, NULL);
  if (chpl_gpu_num_devices < 0 && !chpl_gpu_list_devices(addresses, MOST_DEVICES))
    (void)chpl_gpu_last_error();
  chpl_gpu_pop_error_handler();
  chpl_gpu_no_cpu_mode_warning = was_quiet;
  return hash_bytes(0, addresses, sizeof addresses);
}

/* Replaces the communicator by its ranks that have the same hash, and gives their number. */
static int keep_alike(MPI_Comm *ranks, uint32_t hash) {
  MPI_Comm all = *ranks;
  int count;
  MPI_Comm_split(all, (int)(hash & INT_MAX), 0, ranks);
  MPI_Comm_free(&all);
  MPI_Comm_size(*ranks, &count);
  return count;
}

static void share_devices(void) {
  MPI_Comm sharers;
  MPI_Comm_split_type(chg_mpi_comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &sharers);
  int index, count = keep_alike(&sharers, hash_visible_devices());
  if (count > 1)
    count = keep_alike(&sharers, hash_bus_addresses());
  MPI_Comm_rank(sharers, &index);
  MPI_Comm_free(&sharers);
  if (chpl_gpu_num_devices < 0)
    chpl_gpu_share_devices(index, count);
}

/* Gives a reason that every rank finds alike, or NULL. */
static const char *why_unusable(MPI_Comm comm) {
  int yes = 0;
  if (MPI_Finalized(&yes), yes) /* first, since MPICH 3 then denies that it was initialised */
    return "was called after MPI_Finalize";
  if (MPI_Initialized(&yes), !yes)
    return "was called before MPI_Init_thread";
  if (joined_process)
    return "was called already";
  if (comm == MPI_COMM_NULL)
    return "was given MPI_COMM_NULL";
  return MPI_Comm_test_inter(comm, &yes), yes ? "was given an intercommunicator" : NULL;
}

static int least_of_all(int value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, chg_mpi_comm);
  return value;
}

static status_t refuse_threads(int level) {
  return chpl_gpu_fail(CHPL_GPU_ERR_UNSUPPORTED,
                       "transfers are served by a thread, which needs MPI_THREAD_MULTIPLE, but MPI "
                       "provides %s; ask for it in MPI_Init_thread, of an MPI built with it",
                       level == MPI_THREAD_SERIALIZED ? "MPI_THREAD_SERIALIZED"
                       : level == MPI_THREAD_FUNNELED ? "MPI_THREAD_FUNNELED"
                                                      : "MPI_THREAD_SINGLE");
}

static status_t install_transport(void) {
  chpl_gpu_transport_t transport = {.size = sizeof transport,
                                    .put = chg_mpi_put,
                                    .get = chg_mpi_get,
                                    .put_strided = chg_mpi_put,
                                    .get_strided = chg_mpi_get};
  MPI_Comm_rank(chg_mpi_comm, &transport.node);
  MPI_Comm_size(chg_mpi_comm, &transport.node_count);
  chpl_gpu_push_error_handler(NULL, NULL);
  status_t status = chpl_gpu_set_transport(&transport);
  chpl_gpu_pop_error_handler();
  return status;
}

/* The ranks succeed or fail together. */
static status_t start_serving(void) {
  if (!may_lose_locks())
    chg_mpi_receivers_allow();
  bool is_installed = install_transport() == CHPL_GPU_OK;
  bool is_serving = is_installed && watch_ends() && chg_mpi_server_start();
  if (least_of_all(is_serving))
    return CHPL_GPU_OK;
  if (is_serving)
    chg_mpi_server_stop(STOP_ALONE);
  MPI_Comm_free(&chg_mpi_comm);
  if (!is_installed)
    return chpl_gpu_fail(chpl_gpu_last_error(), "%s", chpl_gpu_last_error_info()->message);
  chpl_gpu_set_transport(NULL);
  return chpl_gpu_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "%s rank cannot start serving transfers",
                       is_serving ? "another" : "this");
}

chpl_gpu_status_t chpl_gpu_mpi_init(MPI_Comm comm) {
  const char *why = why_unusable(comm);
  if (why)
    return chpl_gpu_fail(CHPL_GPU_ERR_INVALID, "chpl_gpu_mpi_init %s", why);
  /* A duplicate would have the program's attributes, and its hints, which may let our messages
   * overtake each other or forbid MPI_ANY_SOURCE. */
  if (MPI_Comm_split(comm, 0, 0, &chg_mpi_comm) != MPI_SUCCESS)
    return chpl_gpu_fail(CHPL_GPU_ERR_INVALID, "MPI cannot duplicate the communicator");
  MPI_Comm_set_errhandler(chg_mpi_comm, MPI_ERRORS_ARE_FATAL);
  int level;
  MPI_Query_thread(&level);
  level = least_of_all(level);
  if (level < MPI_THREAD_MULTIPLE) {
    MPI_Comm_free(&chg_mpi_comm);
    return refuse_threads(level);
  }
  status_t status = start_serving();
  if (status != CHPL_GPU_OK)
    return status;
  share_devices();
  joined_process = getpid();
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_mpi_finalize(void) {
  if (atomic_exchange(&has_left_for_mpi, false)) /* The program's own callback comes after us. */
    return CHPL_GPU_OK;
  if (joined_process != getpid())
    return chpl_gpu_fail(CHPL_GPU_ERR_INVALID,
                         "chpl_gpu_mpi_finalize was called without chpl_gpu_mpi_init");
  chg_mpi_server_stop(STOP_WITH_ALL_RANKS);
  chg_mpi_receivers_stop();
  joined_process = 0;
  MPI_Comm_free(&chg_mpi_comm);
  status_t status = chpl_gpu_set_transport(NULL);
  chg_mpi_channels_release();
  if (atomic_exchange(&holds_runtime, false))
    chpl_gpu_finalize();
  return status;
}
