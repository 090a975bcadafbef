// A C++ program whose error handler throws through the runtime, which must stay usable.
#include <cstdio>

#include "chpl-gpu.h"

namespace {

template <typename Call> bool throws(chpl_gpu_status_t code, int32_t line, Call call) {
  try {
    call();
  } catch (const chpl_gpu_error_t &error) {
    if (error.code == code && error.line == line)
      return true;
    std::fprintf(stderr, "line %d: %s\n", error.line, error.message);
  }
  std::fprintf(stderr, "expected error %d at line %d\n", static_cast<int>(code), line);
  return false;
}

bool survives_errors(int32_t file) {
  int value = 7, result = 0;
  void *block = chpl_gpu_mem_array_alloc(sizeof value, 0, 1, file);
  bool ok = throws(CHPL_GPU_ERR_BAD_POINTER, 2, [&] { chpl_gpu_mem_free(&value, 2, file); }) &&
            throws(CHPL_GPU_ERR_NO_KERNEL, 3,
                   [&] { chpl_gpu_init_kernel_cfg("absent", 1, 1, 0, 0, 0, 0, 3, file); }) &&
            throws(CHPL_GPU_ERR_INVALID, 4, [&] { chpl_gpu_record_end(4, file); });
  chpl_gpu_copy(block, &value, sizeof value, 5, file);
  chpl_gpu_sum_reduce_int32_t(block, 1, &result, nullptr);
  chpl_gpu_mem_free(block, 6, file);
  return ok && result == value;
}

} // namespace

int main() {
  chpl_gpu_set_error_handler([](const chpl_gpu_error_t *error, void *) { throw *error; }, nullptr);
  int32_t file = chpl_gpu_register_filename("caller.cc");
  if (!throws(CHPL_GPU_ERR_INVALID, 1, [&] { chpl_gpu_mem_alloc(1, 0, 1, file); }))
    return 1;
  chpl_gpu_init();
  bool ok = survives_errors(file) && survives_errors(file);
  chpl_gpu_finalize();
  return ok ? 0 : 1;
}
