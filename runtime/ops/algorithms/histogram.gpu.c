/* Histograms. Each block takes a chunk of the elements. */
#include "runtime/ops/algorithms/histogram.h"
#include "runtime/ops/algorithms/chunk.h"
#include "runtime/ops/algorithms/device.h"

enum { LOADS_AT_ONCE = 8 };

SPECIALISED double number_of(element_t element, uint64_t bits) {
  if (element.infinity)
    return element.width == sizeof(double) ? (real64_t){bits}.value
                                           : (double)(real32_t){(uint32_t)bits}.value;
  uint64_t extended = (bits ^ element.flip) - element.flip;
  if (element.width < sizeof bits) /* conversions are slow, and these bits are 2^52 + 2^31 more */
    return (real64_t){(real64_t){.value = 0x1p52 + 0x1p31}.bits + extended}.value -
           (0x1p52 + 0x1p31);
  return element.flip ? (double)(int64_t)extended : (double)bits;
}

/* What rounding lost of the difference a - b. */
SPECIALISED double lost_from(double a, double b, double difference) {
  double taken = a - difference;
  return (a - (difference + taken)) + (taken - b);
}

/* For a real so near to the edge that the roundings of bin_of could put it on either side. */
SPECIALISED bool is_just_below(const histogram_job_t *job, double x, double edge) {
#pragma clang fp contract(off)
  double past = x - job->low, range = job->high - job->low, bins = job->bins;
  double own = past * bins, edges = edge * range;
  double lost =
      (__builtin_fma(past, bins, -own) - __builtin_fma(edge, range, -edges)) +
      (lost_from(x, job->low, past) * bins - lost_from(job->high, job->low, range) * edge);
  return (own - edges) + lost < 0;
}

/* Adding 2^52 rounds the product to a whole number, which is the bin or the next. Comparing
 * products tells which, exactly for integers, and costs far less than a division. */
SPECIALISED uint32_t bin_of(const histogram_job_t *job, element_t element, double x) {
#pragma clang fp contract(off)
  double past = x - job->low;
  real64_t nearest = {.value = past * job->bins_per_unit + 0x1p52};
  double edge = nearest.value - 0x1p52, gap = edge * (job->high - job->low) - past * job->bins;
  bool is_next = gap > 0;
  if (element.infinity && __builtin_fabs(gap) <= past * job->bins * 0x1p-49)
    is_next = is_just_below(job, x, edge);
  uint32_t bin = (uint32_t)nearest.bits - is_next;
  return bin < job->bins ? bin : job->bins - 1;
}

SPECIALISED void count(const histogram_job_t *job, element_t element, unsigned *own,
                       uint64_t bits) {
  double x = number_of(element, bits);
  if (!(x >= job->low && x < job->high))
    return;
  if (job->counts_in_shared)
    chpl_gpu_atomic_add_uint(&own[bin_of(job, element, x)], 1);
  else
    chpl_gpu_atomic_add_ulonglong(&job->counts[bin_of(job, element, x)], 1);
}

SPECIALISED void count_chunk(const histogram_job_t *job, element_t element, unsigned *own) {
  range_t range = my_chunk(job->n, job->chunk);
  uint64_t i = range.first + chpl_gpu_getThreadIdxX(), step = chpl_gpu_getBlockDimX();
  ROLLED for (; i + (LOADS_AT_ONCE - 1) * step < range.end; i += LOADS_AT_ONCE * step) {
    uint64_t bits[LOADS_AT_ONCE];
    UNROLLED for (uint32_t k = 0; k < LOADS_AT_ONCE; k++) {
      bits[k] = load_bits(job->in, i + k * step, element.width);
    }
    UNROLLED for (uint32_t k = 0; k < LOADS_AT_ONCE; k++) {
      count(job, element, own, bits[k]);
    }
  }
  ROLLED for (; i < range.end; i += step) {
    count(job, element, own, load_bits(job->in, i, element.width));
  }
}

CHPL_GPU_KERNEL void chg_histogram(histogram_job_t job) {
  unsigned *own = chpl_gpu_dynamic_shared();
  uint32_t own_bins = job.counts_in_shared ? job.bins : 0;
  ROLLED for (uint32_t i = chpl_gpu_getThreadIdxX(); i < own_bins; i += chpl_gpu_getBlockDimX()) {
    own[i] = 0;
  }
  chpl_gpu_force_sync();
  WITH_FIXED_WIDTH(job.element, count_chunk(&job, fixed, own))
  chpl_gpu_force_sync();
  ROLLED for (uint32_t i = chpl_gpu_getThreadIdxX(); i < own_bins; i += chpl_gpu_getBlockDimX()) {
    if (own[i])
      chpl_gpu_atomic_add_ulonglong(&job.counts[i], own[i]);
  }
}
