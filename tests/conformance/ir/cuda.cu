/* CUDA C, which clang turns into NVVM bitcode. It uses the builtins behind CUDA's headers, so that
 * it needs no toolkit. */
#include <__clang_cuda_builtin_vars.h>

#include "tests/conformance/ir/cuda.h"

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))

extern "C" {
DEVICE int printf(const char *format, ...);
DEVICE void __assertfail(const char *condition, const char *file, unsigned line,
                         const char *function, __SIZE_TYPE__ character_size);
DEVICE double __nv_sin(double), __nv_pow(double, double), __nv_floor(double);
DEVICE float __nv_expf(float), __nv_rsqrtf(float), __nv_fast_logf(float);
DEVICE int __nv_popc(unsigned), __nv_clz(unsigned);
DEVICE unsigned __nv_umulhi(unsigned, unsigned);
DEVICE int warp_size() __asm__("llvm.nvvm.read.ptx.sreg.warpsize");
}

/* Out of line, so that the optimiser's findings about it are in the IR. */
template <int digits> DEVICE __attribute__((noinline)) unsigned place_in_grid() {
  return threadIdx.x +
         digits *
             (threadIdx.y + digits * (threadIdx.z + digits * (blockIdx.x + digits * blockIdx.z)));
}

KERNEL cuda_indices(unsigned *places) {
  unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  places[block * blockDim.x * blockDim.y * blockDim.z + thread] = place_in_grid<10>();
}

KERNEL cuda_blocks(const int *in, block_results_t *out) {
  SHARED int sum;
  extern SHARED int dynamic[];
  unsigned t = threadIdx.x;
  if (t == 0)
    sum = 0;
  dynamic[t] = __nvvm_ldg_i(in + t);
  __syncthreads();
  __nvvm_atom_add_gen_i(&sum, dynamic[t]);
  out[t].count = __nvvm_bar0_popc(t % 3 == 0);
  out[t].any = __nvvm_bar0_or(t == 70) + 2 * __nvvm_bar0_or(0);
  out[t].all = __nvvm_bar0_and(1) + 2 * __nvvm_bar0_and(t != 70);
  out[t].sum = sum;
  out[t].opposite = dynamic[blockDim.x - 1 - t];
}

/* The last operand of a shuffle within segments of `width` lanes. */
static DEVICE int bounds(int width, int last) {
  return (32 - width) << 8 | last;
}

KERNEL cuda_warps(warp_results_t *out, int width, int step) {
  int t = threadIdx.x, lane = __nvvm_read_ptx_sreg_laneid();
  out += t;
  out->lane = lane + 100 * warp_size();
  out->lower = __nvvm_read_ptx_sreg_lanemask_lt();
  out->index = __nvvm_shfl_sync_idx_i32(~0U, t, step, bounds(width, 31));
  out->up = __nvvm_shfl_sync_up_i32(~0U, t, step, bounds(width, 0));
  out->down = (int)__nvvm_shfl_sync_down_f32(~0U, (float)t, step, bounds(width, 31));
  out->across = __nvvm_shfl_sync_bfly_i32(~0U, t, step, bounds(width, 31));
  out->ballot = __nvvm_vote_ballot_sync(~0U, t % 5 == 0);
  out->votes = __nvvm_vote_any_sync(~0U, t == 40) + 2 * __nvvm_vote_all_sync(~0U, t != 40) +
               4 * __nvvm_vote_uni_sync(~0U, t < 40);
  /* Some lanes meet among themselves while the rest wait further on. */
  int sum = t;
  if (lane < 8 && t / 32 != 1)
    for (int distance = 4; distance; distance /= 2)
      sum += __nvvm_shfl_sync_bfly_i32(0xff, sum, distance, 31);
  __nvvm_bar_warp_sync(~0U);
  out->masked = __nvvm_shfl_sync_idx_i32(~0U, sum, 2, 31);
}

KERNEL cuda_atomics(atomic_results_t *out) {
  int t = threadIdx.x;
  __nvvm_atom_add_gen_d(&out->real, 0.5);
  __nvvm_atom_max_gen_i(&out->greatest, t);
  __nvvm_atom_inc_gen_ui(&out->wrapped, 6);
  __nvvm_membar_gl();
  if (__nvvm_atom_cas_gen_i(&out->claimed, 0, 1) == 0)
    __nvvm_atom_add_gen_i(&out->winners, 1);
}

KERNEL cuda_maths(double *out, double x, unsigned bits) {
  double results[] = {__nv_sin(x),
                      __nv_pow(x, 3),
                      __nv_floor(x),
                      __nv_expf((float)x),
                      __nv_rsqrtf((float)x),
                      __nv_fast_logf((float)x),
                      1.0 * __nv_popc(bits),
                      1.0 * __nv_clz(bits),
                      1.0 * __nv_umulhi(bits, bits),
                      __nvvm_fma_rm_f((float)x, -1e-30f, 1),
                      __nvvm_add_rz_f(-1, (float)x * 1e-30f)};
  for (double result : results)
    *out++ = result;
}

KERNEL cuda_print(int number) {
  printf("%d %lld %s %5.1f %c %x%%", -number, 1LL << 40, "text", 2.5f, 'q', ~0U);
}

KERNEL cuda_print_many(int n) {
#define TEN_FORMATS "%d %lld %g %d %s %*d %c %hd %lld|"
#define TEN(k) n + k, (long long)k << 40, k + 0.5, -k, "text", 3, k, 'a' + k, (short)-k, -1LL
  printf(TEN_FORMATS TEN_FORMATS TEN_FORMATS TEN_FORMATS, TEN(1), TEN(2), TEN(3), TEN(4));
}

KERNEL cuda_fail(int how) {
  if (how == 0)
    __builtin_trap();
  __assertfail("how == 0", "model.cu", 31, "cuda_fail", 1);
}
