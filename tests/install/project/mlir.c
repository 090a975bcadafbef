/* Like MLIR's generated code, this calls nothing of the runtime itself, which libchplgpu-mlir must
 * therefore find. It prints 7. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
void *mgpuMemAlloc(uint64_t size, void *stream, bool host_shared);
void mgpuMemFree(void *block, void *stream);
#ifdef __cplusplus
}
#endif

int main(void) {
  int *number = (int *)mgpuMemAlloc(sizeof *number, NULL, true);
  *number = 7;
  printf("%d\n", *number);
  mgpuMemFree(number, NULL);
  return 0;
}
