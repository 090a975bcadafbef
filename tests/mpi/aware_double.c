/* Stands between a program and an MPI that knows nothing of GPUs, by MPI's profiling interface.
 * With MPI_DOUBLE_AWARE=1 it says that it takes device memory, does, and insists on being given
 * some. With 0 it says that it does not, and insists on being given none. Either way it buffers no
 * message, which the standard allows. */
#include <pthread.h>
#include <stdatomic.h>

#include "tests/mpi/ring.h"

typedef struct bounce {
  struct bounce *next;
  const MPI_Request *request;
  void *destination; /* NULL for a send */
  size_t size;
  char bytes[];
} bounce_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bounce_t *bounces;
static atomic_int device_sends, device_receives;

#pragma GCC visibility push(default)
int MPIX_Query_cuda_support(void);
#pragma GCC visibility pop

int MPIX_Query_cuda_support(void) {
  const char *aware = getenv("MPI_DOUBLE_AWARE");
  return aware && strcmp(aware, "1") == 0;
}

static char *bounce(const MPI_Request *request, void *destination, int count, MPI_Datatype type) {
  CHECK(MPIX_Query_cuda_support() && type == MPI_BYTE);
  bounce_t *added = malloc(sizeof *added + (size_t)count);
  CHECK(added);
  pthread_mutex_lock(&lock);
  *added = (bounce_t){bounces, request, destination, (size_t)count};
  bounces = added;
  pthread_mutex_unlock(&lock);
  return added->bytes;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
  if (chpl_gpu_ptr_kind(buf) == CHPL_GPU_PTR_DEVICE) {
    char *host = bounce(request, NULL, count, datatype);
    chpl_gpu_span_t span = {(void *)buf, 0, &(size_t){(size_t)count}, NULL};
    CHECK(chpl_gpu_transport_pack(host, &span, NULL) == CHPL_GPU_OK);
    buf = host;
    device_sends++;
  }
  return PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  return PMPI_Ssend(buf, count, datatype, dest, tag, comm);
}

int MPI_Imrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message,
               MPI_Request *request) {
  if (chpl_gpu_ptr_kind(buf) == CHPL_GPU_PTR_DEVICE) {
    buf = bounce(request, buf, count, type);
    device_receives++;
  }
  return PMPI_Imrecv(buf, count, type, message, request);
}

/* The threads that call this have no device context. */
int MPI_Mrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
  CHECK(chpl_gpu_ptr_kind(buf) != CHPL_GPU_PTR_DEVICE);
  return PMPI_Mrecv(buf, count, type, message, status);
}

static bounce_t *take_bounce(const MPI_Request *request) {
  pthread_mutex_lock(&lock);
  bounce_t **link = &bounces;
  while (*link && (*link)->request != request)
    link = &(*link)->next;
  bounce_t *found = *link;
  if (found)
    *link = found->next;
  pthread_mutex_unlock(&lock);
  return found;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  int result = PMPI_Test(request, flag, status);
  bounce_t *ended = *flag ? take_bounce(request) : NULL;
  if (ended && ended->destination) {
    chpl_gpu_span_t span = {ended->destination, 0, &ended->size, NULL};
    CHECK(chpl_gpu_transport_unpack(&span, ended->bytes, NULL) == CHPL_GPU_OK);
  }
  free(ended);
  return result;
}

int MPI_Finalize(void) {
  CHECK(!MPIX_Query_cuda_support() || (device_sends && device_receives));
  return PMPI_Finalize();
}
