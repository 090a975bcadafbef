/* What a caller and the server of another rank say to each other. Ranks share one ABI.
 *
 * A small transfer is a request and a reply, one of which holds the bytes. For a large one a first
 * reply admits or refuses it, the bytes flow in pieces, and a second reply says how that went. */
#ifndef CHG_MPI_PROTOCOL_H
#define CHG_MPI_PROTOCOL_H

#include <chpl-gpu-mpi.h>
#include <pthread.h>

typedef chpl_gpu_status_t status_t;

enum { LARGEST_SMALL = 8 << 10, REASON_BYTES = 512 };

/* Each transfer that a rank has under way has a channel, and each channel its own tags. */
enum { CHANNELS = 16, REQUEST_TAG = 0 };
typedef enum { TAG_REPLY = 1, TAG_PUT, TAG_GET } tag_use_t;

static inline int tag_of(int channel, tag_use_t use) {
  return channel * TAG_GET + (int)use;
}

typedef struct {
  int32_t is_put, channel, levels;
  c_sublocid_t subloc;
  void *base;
  size_t bytes;
  /* The counts, the strides, and the bytes of a small put. Only what is used is sent. */
  size_t words[2 * CHPL_GPU_MAX_STRIDE_LEVELS + 1 + LARGEST_SMALL / sizeof(size_t)];
} request_t;

static inline chpl_gpu_span_t request_span(const request_t *request) {
  return (chpl_gpu_span_t){request->base, request->levels, request->words,
                           request->words + request->levels + 1};
}

static inline char *request_data(request_t *request) {
  return (char *)&request->words[2 * request->levels + 1];
}

typedef struct {
  status_t status;
  c_sublocid_t subloc;
  char data[LARGEST_SMALL]; /* the reason for a failure, or the bytes of a small get */
} reply_t;

/* Our own copy of the program's communicator. An error on it ends the job. */
extern MPI_Comm chg_mpi_comm;

static inline bool chg_mpi_is_done(MPI_Request *request) {
  int done = 0;
  MPI_Test(request, &done, MPI_STATUS_IGNORE);
  return done;
}

/* Starts a thread that takes none of the program's signals. */
bool chg_mpi_thread_start(pthread_t *thread, void *(*run)(void *));

/* Keeps a running runtime, and so the transfers' buffers and streams, until mpi_finalize. */
void chg_mpi_hold_runtime(void);

status_t chg_mpi_put(chpl_gpu_transfer_t *transfer);
status_t chg_mpi_get(chpl_gpu_transfer_t *transfer);
void chg_mpi_channels_release(void);

bool chg_mpi_server_start(void);
/* Stopping waits for the server's transfers, and yields. The caller makes no MPI call. */
typedef enum { KEEP_SERVING, STOP_WITH_ALL_RANKS, STOP_ALONE } stop_t;
void chg_mpi_server_stop(stop_t how);

#endif
