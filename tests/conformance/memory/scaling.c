/* Jobs on many blocks, ranges and tasks, each at two sizes. scaling.sh counts their instructions:
 * every job prints its name and the host memory that it took, and then calls end_of_job. */
#include <chpl-gpu.h>
#include <malloc.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FEW = 600, MANY = 10 * FEW, FREES_PER_LAUNCH = 2, PAGE = 4096 };

static void *blocks[MANY];
static char *pages;
static sem_t permits;
static size_t most_bytes;

static size_t host_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

static void *new_block(size_t size) {
  return chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, size, 0, 0, 0);
}

/* This leads through 0 to n - 1, since neither size has the factor. */
static size_t shuffled(size_t i, size_t n) {
  return i * 1999 % n;
}

static void allocate_all(size_t n) {
  for (size_t i = 0; i < n; i++)
    blocks[i] = new_block(256 + i % 3 * 256);
  most_bytes = host_bytes();
}

static void live_blocks(size_t n) {
  allocate_all(n);
  for (size_t i = 0; i < n; i++)
    chpl_gpu_mem_free(blocks[shuffled(i, n)], 0, 0);
}

static void gaps_and_trims(size_t n) {
  allocate_all(n);
  for (size_t i = 0; i < n; i += 2) {
    chpl_gpu_mem_free(blocks[i], 0, 0);
    blocks[i] = new_block(1024);
    chpl_gpu_mem_trim();
  }
}

static void packed_blocks(size_t n) {
  allocate_all(n);
  for (size_t i = 0; i < n; i += 2) {
    chpl_gpu_mem_free(blocks[i], 0, 0);
    blocks[i] = NULL;
  }
  chpl_gpu_mem_defrag(blocks, n, 0, 0);
}

static void await_permit(int signal, siginfo_t *fault, void *context) {
  (void)signal, (void)context;
  while (sem_wait(&permits) != 0)
    continue;
  mprotect(fault->si_addr, PAGE, PROT_READ | PROT_WRITE);
}

static void touch(char *page) {
  void *cfg = chpl_gpu_init_kernel_cfg("touch", 1, 1, 1, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&page);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

/* A kernel that spun would be slow under Valgrind, so each sleeps in the handler of a fault. That
 * replaces the one which the runtime sets at its first kernel. */
static void prepare_to_hold(size_t launches) {
  touch(pages);
  chpl_gpu_task_fence();
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = await_permit, .sa_flags = SA_SIGINFO},
            NULL);
  mprotect(pages, launches * PAGE, PROT_NONE);
}

/* Every other block is freed behind a backlog of launches, which then end one at a time. */
static void free_behind_backlog(size_t n) {
  static chpl_gpu_event_t *events[MANY / FREES_PER_LAUNCH];
  size_t launches = n / 2 / FREES_PER_LAUNCH;
  prepare_to_hold(launches);
  for (size_t launch = 0; launch < launches; launch++) {
    touch(pages + launch * PAGE);
    events[launch] = chpl_gpu_event_record();
    for (size_t i = 0; i < FREES_PER_LAUNCH; i++)
      chpl_gpu_mem_free(blocks[2 * (launch * FREES_PER_LAUNCH + i)], 0, 0);
  }
  for (size_t launch = 0; launch < launches; launch++) {
    sem_post(&permits);
    chpl_gpu_event_synchronize(events[launch]);
    chpl_gpu_event_destroy(events[launch]);
    if (strcmp(chpl_gpu_get_option("CHPL_GPU_POOL"), "off") == 0)
      new_block(256);
    else /* Resizing makes the pool look for what is done, as allocating does without it. */
      blocks[1] = chpl_gpu_mem_realloc(blocks[1], 512, 0, 0, 0);
  }
}

static void pending_on_one_stream(size_t n) {
  allocate_all(n);
  chpl_gpu_set_task_sync(false);
  free_behind_backlog(n);
}

/* Each free counts a stream that the task has set as busy, since another library may use it. */
static void pending_on_two_streams(size_t n) {
  allocate_all(n);
  chpl_gpu_set_task_sync(false);
  chpl_gpu_set_stream(chpl_gpu_stream_create());
  chpl_gpu_memset(blocks[1], 0, 1);
  chpl_gpu_set_stream(NULL);
  free_behind_backlog(n);
}

static void register_all(size_t n, size_t stride, size_t size, int times) {
  for (int time = 0; time < times; time++)
    for (size_t i = 0; i < n; i++)
      chpl_gpu_hostmem_register(pages + 8 + (time ? i : n - 1 - i) * stride, size);
  most_bytes = host_bytes();
  for (int time = 0; time < times; time++)
    for (size_t i = 0; i < n; i++)
      chpl_gpu_hostmem_unregister(pages + 8 + shuffled(i, n) * stride);
}

static void separate_ranges(size_t n) {
  register_all(n, PAGE, 64, 1);
}

static void chained_ranges_twice(size_t n) {
  register_all(n, PAGE, PAGE, 2);
}

static void ranges_inside_one(size_t n) {
  chpl_gpu_hostmem_register(pages, (n + 1) * PAGE);
  register_all(n, PAGE, 64, 1);
}

static void ranges_with_one_start(size_t n) {
  for (size_t i = 1; i <= n; i++)
    chpl_gpu_hostmem_register(pages, i);
  most_bytes = host_bytes();
  for (size_t i = 0; i < n; i++)
    chpl_gpu_hostmem_unregister(pages);
}

static void views_inside_one(size_t n) {
  char *block = new_block(n * 64);
  void *whole = chpl_gpu_map(block, n * 64, CHPL_GPU_MAP_READ, 0, 0);
  for (size_t i = 0; i < n; i++)
    blocks[i] = chpl_gpu_map(block + 1 + shuffled(i, n) * 64, 8, CHPL_GPU_MAP_READ, 0, 0);
  most_bytes = host_bytes();
  for (size_t i = 0; i < n; i++)
    chpl_gpu_unmap(blocks[i], 0, 0);
  chpl_gpu_unmap(whole, 0, 0);
}

static void *slots[MANY];
static size_t running;

static void **running_slot(void) {
  return &slots[running];
}

static void events_of_many_tasks(size_t n) {
  chpl_gpu_finalize();
  chpl_gpu_set_hooks(&(chpl_gpu_hooks_t){sizeof(chpl_gpu_hooks_t), .task_slot = running_slot});
  chpl_gpu_init();
  for (running = 0; running < n; running++)
    blocks[running] = chpl_gpu_event_record();
  most_bytes = host_bytes();
  for (running = 0; running < n; running++) {
    chpl_gpu_event_synchronize(blocks[running]);
    chpl_gpu_event_destroy(blocks[running]);
    chpl_gpu_task_end();
  }
  running = 0;
}

__attribute__((noinline)) static void end_of_job(void) {
  (void)fflush(stdout);
}

/* A call through this pointer keeps the function and its name, whatever the optimiser does. */
static void (*volatile end_job)(void) = end_of_job;

int main(int argc, char **argv) {
#define JOB(name) {#name, name}
  static const struct {
    const char *name;
    void (*run)(size_t n);
  } jobs[] = {JOB(live_blocks),           JOB(gaps_and_trims),         JOB(packed_blocks),
              JOB(pending_on_one_stream), JOB(pending_on_two_streams), JOB(separate_ranges),
              JOB(chained_ranges_twice),  JOB(ranges_inside_one),      JOB(ranges_with_one_start),
              JOB(views_inside_one),      JOB(events_of_many_tasks)};
  size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : sizeof jobs / sizeof *jobs;
  pages = mmap(NULL, (MANY + 1) * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sem_init(&permits, 0, 0);
  for (size_t job = 0; job < count; job++) {
    for (size_t n = FEW; n <= MANY; n *= 10) {
      chpl_gpu_init();
      size_t before = host_bytes();
      jobs[job].run(n);
      printf("%s %zu\n", jobs[job].name, most_bytes - before);
      chpl_gpu_finalize();
      end_job();
    }
  }
}
