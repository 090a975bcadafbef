/* Transfers between two ranks, against the sequences that one would write by hand. Rank 0 keeps the
 * time and gives the orders; between them rank 1 waits in MPI_Recv. */
#include <chpl-gpu-mpi.h>
#include <stdlib.h>
#include <string.h>

#include "bench/driver.h"
#include "bench/harness.h"

enum { HUGE_BYTES = 64 << 20, SLACK = 1 << 16, HOST = c_sublocid_none, ORDER_TAG = 1 };
/* A face is the inside of one side of a cube with a halo: the side where no two elements touch. */
enum { FACE = 256, SIDE = FACE + 2, FACE_BYTES = FACE * FACE * sizeof(double) };

typedef enum { PUT, PUT_BY_HAND, PUT_FACE, PUT_FACE_TO_ROW, GET, GET_BY_HAND } way_t;

typedef struct {
  enum { PREPARE, VERIFY, QUIT } step;
  way_t way;
  size_t bytes;
  int calls;
  size_t offset; /* of this round's data in the pool */
} order_t;

static int rank;
static char *pool;          /* random, and the same on both ranks */
static char *cube, *theirs; /* on the device */
static char *pinned;
static uint64_t *answers; /* pageable, one for each get */

static size_t face_counts[] = {1, FACE, FACE}, face_strides[] = {SIDE, (size_t)SIDE *SIDE};
static size_t packed_strides[] = {1, FACE};

static bool is_get(const order_t *order) {
  return order->way == GET || order->way == GET_BY_HAND;
}

/* A get takes the next word at each call. */
static size_t extent_of(const order_t *order) {
  return order->bytes * (size_t)(is_get(order) ? order->calls : 1);
}

static bool is_face_here(const order_t *order) {
  return order->way == PUT_FACE || (order->way == PUT_FACE_TO_ROW && rank == 0);
}

static void write_cube(const order_t *order, size_t offset) {
  if (is_face_here(order))
    chpl_gpu_comm_put_strd(HOST, cube, face_strides, rank, 0, pool + offset, packed_strides,
                           face_counts, 2, sizeof(double), 0, 0, 0);
  else
    chpl_gpu_copy(cube, pool + offset, extent_of(order), 0, 0);
}

static bool cube_holds_the_data(const order_t *order) {
  if (is_face_here(order))
    chpl_gpu_comm_get_strd(HOST, pinned, packed_strides, rank, 0, cube, face_strides, face_counts,
                           2, sizeof(double), 0, 0, 0);
  else
    chpl_gpu_copy(pinned, cube, order->bytes, 0, 0);
  return memcmp(pinned, pool + order->offset, order->bytes) == 0;
}

static void tell(const void *data, size_t bytes) {
  MPI_Send(data, (int)bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
}

static void hear(void *data, size_t bytes) {
  MPI_Recv(data, (int)bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void copy_out_and_send(const char *source, size_t bytes) {
  CU(cuMemcpyDtoHAsync, pinned, (CUdeviceptr)source, bytes, driver.stream);
  CU(cuStreamSynchronize, driver.stream);
  tell(pinned, bytes);
}

static void answer_by_hand(const order_t *order) {
  for (int call = 0; call < order->calls; call++) {
    char *source;
    if (order->way == GET_BY_HAND) {
      hear((void *)&source, sizeof source);
      copy_out_and_send(source, order->bytes);
    } else if (order->way == PUT_BY_HAND) {
      hear(pinned, order->bytes);
      CU(cuMemcpyHtoDAsync, (CUdeviceptr)cube, pinned, order->bytes, driver.stream);
      CU(cuStreamSynchronize, driver.stream);
      tell(NULL, 0);
    }
  }
}

static void follow_orders(void) {
  for (order_t order;;) {
    MPI_Recv(&order, sizeof order, MPI_BYTE, 0, ORDER_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (order.step == QUIT)
      return;
    if (order.step == VERIFY) {
      tell(&(bool){cube_holds_the_data(&order)}, sizeof(bool));
    } else {
      write_cube(&order, order.offset + (is_get(&order) ? 0 : sizeof(uint64_t)));
      tell(NULL, 0);
      answer_by_hand(&order);
    }
  }
}

static void give(const order_t *order) {
  MPI_Send(order, sizeof *order, MPI_BYTE, 1, ORDER_TAG, MPI_COMM_WORLD);
}

static void prepare(void *state) {
  order_t *order = state;
  order->step = PREPARE;
  order->offset = bench_random() % (SLACK / 2) / sizeof(uint64_t) * sizeof(uint64_t);
  if (is_get(order))
    memset(answers, 0, extent_of(order));
  else
    write_cube(order, order->offset);
  give(order);
  hear(NULL, 0);
}

static void run(void *state) {
  const order_t *order = state;
  for (int call = 0; call < order->calls; call++) {
    char *word = theirs + (size_t)call * sizeof *answers;
    switch (order->way) {
    case PUT:
      chpl_gpu_comm_put(1, 0, theirs, 0, cube, order->bytes, 0, 0, 0);
      break;
    case PUT_BY_HAND:
      copy_out_and_send(cube, order->bytes);
      hear(NULL, 0);
      break;
    case PUT_FACE:
    case PUT_FACE_TO_ROW:
      chpl_gpu_comm_put_strd(0, theirs, order->way == PUT_FACE ? face_strides : packed_strides, 1,
                             0, cube, face_strides, face_counts, 2, sizeof(double), 0, 0, 0);
      break;
    case GET:
      chpl_gpu_comm_get(HOST, &answers[call], 1, 0, word, order->bytes, 0, 0, 0);
      break;
    case GET_BY_HAND:
      tell((void *)&word, sizeof word);
      hear(&answers[call], order->bytes);
      break;
    }
  }
}

static bool verify(void *state) {
  order_t *order = state;
  if (is_get(order))
    return memcmp(answers, pool + order->offset, extent_of(order)) == 0;
  bool holds = false;
  order->step = VERIFY;
  give(order);
  hear(&holds, sizeof holds);
  return holds;
}

static void compare_all(void) {
  static const char by_hand[] = "copy out, MPI_Send, copy in";
  const char *copy = getenv("OMPI_MCA_btl_vader_single_copy_mechanism");
  const char *large_put = copy && strcmp(copy, "none") == 0 ? "put 64 MiB, single copy off"
                                                            : "put 64 MiB, device to device";
  const struct {
    const char *name, *peer_name;
    way_t ours, peer;
    size_t bytes;
    int calls;
    bench_measure_t measure;
    double target;
  } rows[] = {
      {large_put, by_hand, PUT, PUT_BY_HAND, HUGE_BYTES, 4, BENCH_BYTES, 1.5},
      {"get 8 bytes from a device", "MPI_Send, copy out, MPI_Send", GET, GET_BY_HAND, 8, 1000,
       BENCH_TIME, 1.5},
      {"put a face of 256 x 256 doubles", "our put of 512 KiB in a row", PUT_FACE, PUT, FACE_BYTES,
       50, BENCH_TIME, 2},
      /* Only one rank runs a kernel, so the GPU need not switch between the two processes. */
      {"put that face into a row", "our put of 512 KiB in a row", PUT_FACE_TO_ROW, PUT, FACE_BYTES,
       50, BENCH_TIME, 2}};
  for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
    order_t ours = {.way = rows[i].ours, .bytes = rows[i].bytes, .calls = rows[i].calls};
    order_t peer = ours;
    peer.way = rows[i].peer;
    double units = rows[i].measure == BENCH_BYTES ? (double)ours.bytes : 1;
    bench_compare(&(bench_job_t){.name = rows[i].name,
                                 .measure = rows[i].measure,
                                 .work = units * ours.calls,
                                 .target = rows[i].target,
                                 .ours = {NULL, prepare, run, verify, &ours},
                                 .peer = {rows[i].peer_name, prepare, run, verify, &peer}});
  }
  give(&(order_t){.step = QUIT});
}

static void *allocate(chpl_gpu_ptr_kind_t kind, size_t bytes) {
  return chpl_gpu_alloc(kind, 0, bytes, 0, 0, 0);
}

int main(int argc, char **argv) {
  int threads, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 2)
    bench_skip("it takes two ranks; bench/nodes/run starts them");
  bench_start(rank ? 1 : argc, argv, "nvidia");
  driver_open();
  chpl_gpu_mpi_init(MPI_COMM_WORLD);

  static uint64_t answer_words[SLACK / sizeof(uint64_t)];
  answers = answer_words;
  cube = allocate(CHPL_GPU_PTR_DEVICE, (size_t)SIDE * SIDE * SIDE * sizeof(double));
  pinned = allocate(CHPL_GPU_PTR_PINNED, HUGE_BYTES);
  uint64_t *words = allocate(CHPL_GPU_PTR_PINNED, HUGE_BYTES + SLACK);
  for (size_t i = 0; i < (HUGE_BYTES + SLACK) / sizeof *words; i++)
    words[i] = bench_random();
  pool = (char *)words;
  if (rank) {
    tell((void *)&cube, sizeof cube);
    follow_orders();
  } else {
    hear((void *)&theirs, sizeof theirs);
    compare_all();
  }

  driver_close();
  MPI_Finalize();
  return rank ? 0 : bench_finish();
}
