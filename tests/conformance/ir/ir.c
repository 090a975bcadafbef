#include "tests/conformance/ir/ir.h"

#include <sys/mman.h>
#include <unistd.h>

#define DEFINE_FILE(name, extension)                                                               \
  __asm__(".pushsection .rodata\n" #name "_start: .incbin \"tests/conformance/ir/" #name extension \
          "\"\n" #name "_end:\n.popsection");                                                      \
  extern const char name##_start[], name##_end[];                                                  \
  extern chpl_gpu_image_t *ready_##name##_image;                                                   \
  const ir_file_t name##_ir = {name##_start, name##_end, &ready_##name##_image}

DEFINE_FILE(neutral, ".ll");
DEFINE_FILE(nvvm, ".ll");
DEFINE_FILE(cuda, ".bc");

/* Run by hand, the suite still keeps out of the user's own cache. */
__attribute__((constructor)) static void choose_cache(void) {
  setenv("CHPL_GPU_CACHE_DIR", "ir-cache", 0);
}

chpl_gpu_image_t *image_of_text(const char *text) {
  return scratch_image(text, strlen(text));
}

static void note_absence(const chpl_gpu_error_t *error, void *absent) {
  *(bool *)absent |= mentions(error->message, "cannot run|error while loading shared libraries");
}

/* Only a missing part is a reason to skip; the tests themselves report any other failure. The first
 * probe is invalid, so that a warm cache cannot answer for the compiler. */
void need_compiler(void) {
  static const char *const probes[] = {
      "define", "define void @probe() section \"chpl_gpu_kernel\" { ret void }"};
  static size_t tried;
  static bool absent;
  for (; tried < COUNT(probes); tried++) {
    chpl_gpu_image_t *image = chpl_gpu_register_image(probes[tried], strlen(probes[tried]));
    chpl_gpu_push_error_handler(note_absence, &absent);
    (void)chpl_gpu_get_kernel(image, "probe");
    chpl_gpu_pop_error_handler();
    (void)chpl_gpu_last_error();
    assert_ok(chpl_gpu_unregister_image(image));
  }
  skip_unless(!absent, "chpl-gpu-jit, its LLVM or its linker cannot start here");
}

bool runs_compiled_ir(void) {
  char *name = NULL;
  chpl_gpu_name(0, &name);
  bool is_double = !backend_is("cpu") && mentions(name, "double");
  free(name);
  return !is_double;
}

chpl_gpu_image_t *image_of(const ir_file_t *file, const char *any_kernel) {
  need_compiler();
  chpl_gpu_image_t *image = scratch_image(file->start, (size_t)(file->end - file->start));
  assert_non_null(chpl_gpu_get_kernel(image, any_kernel));
  return runs_compiled_ir() ? image : *file->ready;
}

const char *printed_by(chpl_gpu_image_t *image, const char *name, void *argument) {
  void *cfg = cfg_for(image, name, 1, 1, 0);
  int file = memfd_create("printed", MFD_CLOEXEC), saved = dup(STDOUT_FILENO);
  (void)fflush(stdout);
  dup2(file, STDOUT_FILENO);
  AND_WAIT(finish_launch(cfg, ARGUMENTS(argument)));
  (void)fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  char *text = host_memory(KIB);
  ssize_t size = pread(file, text, KIB, 0);
  close(saved);
  close(file);
  assert_true(size >= 0);
  return text;
}
