/* Leaks on purpose, so that a test can see each gauge give the alarm. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/soak/soak.h"

static void leak_until_finalize(void) {
  chpl_gpu_mem_trim(); /* so that the block gets a slab of its own */
  chpl_gpu_mem_array_alloc(2 * MIB, 0, HERE);
  chpl_gpu_get_global(register_guest_image(), "guest_amount", NULL);
  array_t array = new_array(1);
  for (int i = 0; i < 4; i++) {
    chpl_gpu_alloc(CHPL_GPU_PTR_PINNED, 0, 2 * MIB, 0, HERE);
    chpl_gpu_stream_create();
    chpl_gpu_event_record();
    chpl_gpu_record_begin(HERE);
    launch_add(&array, 1);
    launch_add(&array, 2);
    chpl_gpu_replay(chpl_gpu_record_end(HERE), HERE);
  }
}

static void *sleep_for_ever(void *unused) {
  for (;;)
    pause();
  return unused;
}

static void leak_for_good(void) {
  for (int i = 0; i < 2; i++)
    explicit_bzero(host_memory(32 * KIB), 32 * KIB);
  explicit_bzero(host_memory(4 * MIB), 4 * MIB);
  EXPECT(dup(STDERR_FILENO) >= 0);
  for (int i = 0; i < 8; i++)
    EXPECT(mmap(NULL, 1, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, sleep_for_ever, NULL) == 0);
}

void leak_some_of_everything(void) {
  leak_until_finalize();
  leak_for_good();
}
