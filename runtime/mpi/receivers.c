#include "runtime/mpi/receivers.h"

#include <sched.h>
#include <sys/param.h>

enum { MOST_RECEIVERS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static receipt_t *queue;
static pthread_t threads[MOST_RECEIVERS];
static int thread_count;
static enum { STOPPED, ALLOWED, STARTED } state;

static receipt_t *next_receipt(void) {
  pthread_mutex_lock(&lock);
  while (!queue && state == STARTED)
    pthread_cond_wait(&changed, &lock);
  receipt_t *receipt = queue;
  if (receipt)
    queue = receipt->next;
  pthread_mutex_unlock(&lock);
  return receipt;
}

static void *receive_pieces(void *unused) {
  for (receipt_t *receipt; (receipt = next_receipt()); receipt->is_pending = false)
    MPI_Mrecv(receipt->buffer, receipt->bytes, MPI_BYTE, &receipt->message, MPI_STATUS_IGNORE);
  return unused;
}

static void start(void) {
  cpu_set_t cores;
  int spare = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) - 1 : 0;
  state = STARTED;
  while (thread_count < MIN(spare, MOST_RECEIVERS) &&
         chg_mpi_thread_start(&threads[thread_count], receive_pieces))
    thread_count++;
}

void chg_mpi_receivers_allow(void) {
  state = ALLOWED;
}

bool chg_mpi_receivers_take(receipt_t *receipt) {
  pthread_mutex_lock(&lock);
  if (state == ALLOWED)
    start();
  bool taken = state == STARTED && thread_count > 0;
  if (taken) {
    receipt_t **last = &queue;
    while (*last)
      last = &(*last)->next;
    receipt->next = NULL;
    receipt->is_pending = true;
    *last = receipt;
  }
  pthread_mutex_unlock(&lock);
  pthread_cond_signal(&changed);
  return taken;
}

void chg_mpi_receivers_stop(void) {
  pthread_mutex_lock(&lock);
  state = STOPPED;
  pthread_mutex_unlock(&lock);
  pthread_cond_broadcast(&changed);
  while (thread_count)
    pthread_join(threads[--thread_count], NULL);
}
