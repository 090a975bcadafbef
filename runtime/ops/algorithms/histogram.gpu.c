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

/* What rounding lost of an element of 64 bits, whose nearest double is x. */
SPECIALISED double rest_of(element_t element, uint64_t bits, double x) {
  uint32_t upper = (uint32_t)(bits >> 32);
  if (element.infinity)
    return 0;
  return ((element.flip ? (double)(int32_t)upper : (double)upper) * 0x1p32 - x) + (uint32_t)bits;
}

/* For a number so near to the edge that the roundings of bin_of could put it on either side. */
SPECIALISED bool is_just_below(const histogram_job_t *job, double x, double rest, double edge) {
#pragma clang fp contract(off)
  double rough = x - job->low, past = rough + rest, range = job->high - job->low, bins = job->bins;
  double own = past * bins, edges = edge * range;
  double lost_past = lost_from(x, job->low, rough) + lost_from(rough, -rest, past);
  double lost = (__builtin_fma(past, bins, -own) - __builtin_fma(edge, range, -edges)) +
                (lost_past * bins - lost_from(job->high, job->low, range) * edge);
  return (own - edges) + lost < 0;
}

/* Adding 2^52 rounds the product to a whole number, which is the bin or the next. Comparing
 * products tells which, exactly unless the job may round, and costs far less than a division. */
SPECIALISED uint32_t bin_of(const histogram_job_t *job, double x, double rest) {
#pragma clang fp contract(off)
  double past = (x - job->low) + rest;
  real64_t nearest = {.value = past * job->bins_per_unit + 0x1p52};
  double edge = nearest.value - 0x1p52, gap = edge * (job->high - job->low) - past * job->bins;
  bool is_next = gap > 0;
  if (job->may_round && __builtin_fabs(gap) <= past * job->bins * 0x1p-49)
    is_next = is_just_below(job, x, rest, edge);
  uint32_t bin = (uint32_t)nearest.bits - is_next;
  return bin < job->bins ? bin : job->bins - 1;
}

SPECIALISED void count(const histogram_job_t *job, element_t element, unsigned *own,
                       uint64_t bits) {
  double x = number_of(element, bits);
  /* Adding -0 changes nothing, so the compiler drops it. */
  double rest = element.width == sizeof bits && job->may_round ? rest_of(element, bits, x) : -0.0;
  if (!(rest < 0 ? x > job->low && x <= job->high : x >= job->low && x < job->high))
    return;
  if (job->counts_in_shared)
    chpl_gpu_atomic_add_uint(&own[bin_of(job, x, rest)], 1);
  else
    chpl_gpu_atomic_add_ulonglong(&job->counts[bin_of(job, x, rest)], 1);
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
