#include "tests/conformance/tasks/scheduler.h"

#include <pthread.h>
#include <sched.h>

typedef struct {
  task_t *task;
  int last_thread;
} turn_t;

typedef struct {
  pthread_mutex_t lock;
  turn_t *ring;
  size_t capacity, first, waiting, unfinished, moves;
} queue_t;

static void work(void *context, int thread) {
  queue_t *queue = context;
  pthread_mutex_lock(&queue->lock);
  while (queue->unfinished) {
    turn_t turn = {0};
    if (queue->waiting) {
      turn = queue->ring[queue->first++ % queue->capacity];
      queue->waiting--;
      queue->moves += turn.last_thread >= 0 && turn.last_thread != thread;
    }
    pthread_mutex_unlock(&queue->lock);
    bool ended = turn.task && step_task(turn.task);
    if (!ended)
      sched_yield(); /* the device may need this core */
    pthread_mutex_lock(&queue->lock);
    queue->unfinished -= ended;
    if (turn.task && !ended)
      queue->ring[(queue->first + queue->waiting++) % queue->capacity] =
          (turn_t){turn.task, thread};
  }
  pthread_mutex_unlock(&queue->lock);
}

size_t schedule(task_t **tasks, size_t count, int threads) {
  queue_t queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
                   .ring = host_memory(count * sizeof(turn_t)),
                   .capacity = count,
                   .waiting = count,
                   .unfinished = count};
  for (size_t i = 0; i < count; i++)
    queue.ring[i] = (turn_t){tasks[i], -1};
  run_threads(threads, work, &queue);
  return queue.moves;
}
