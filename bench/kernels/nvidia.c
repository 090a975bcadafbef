/* The suite of typical kernels on an NVIDIA GPU, against the same text from nvcc. */
#include "bench/kernels/suite.h"

enum { SIDE = 4800, PASSES = 10 };

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");
  suite_compare(&(peer_t){.label = "nvcc",
                          .name = "the same text from nvcc",
                          .target = 1.05,
                          .mean_target = 1.01,
                          .run = suite_run_cuda},
                &(suite_options_t){.side = SIDE, .passes = PASSES, .suffix = ""});
  return bench_finish();
}
