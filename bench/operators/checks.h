/* Draws a job's inputs and checks its outputs, in parts that any number of threads can share. Each
 * check looks only at an element and its neighbour, or at a sum over all of them. */
#ifndef BENCH_CHECKS_H
#define BENCH_CHECKS_H

#include "bench/operators/peer.h"

enum { MEAN_SEGMENT = 20 };

/* The elements from `first` up to `end`, `step` apart. */
typedef struct {
  size_t first, end, step;
} part_t;

OPERATOR uint64_t scrambled(uint64_t bits) {
  for (int round = 0; round < 3; round++) {
    bits *= 0x9e3779b97f4a7c15;
    bits ^= bits >> 29;
  }
  return bits;
}

OPERATOR bool is_head(size_t i) {
  return i == 0 || scrambled(i) % MEAN_SEGMENT == 0;
}

/* The elements of a selection carry their own places, so that its order can be checked. */
OPERATOR void draw_part(const job_t *job, part_t part, uint64_t seed) {
  for (size_t i = part.first; i < part.end; i += part.step) {
    for (size_t at = i; at < words_of(job->kind) * job->n; at += job->n) {
      uint64_t bits = scrambled(seed + at);
      ((uint64_t *)job->in)[at] = job->kind == SELECT ? bits << 32 | at : bits;
      ((uint64_t *)job->out)[at] = UINT64_MAX / 3;
    }
    if (job->kind != SEGMENTED_SCAN)
      continue;
    size_t head = i;
    while (!is_head(head))
      head--;
    job->heads[i] = head == i;
    job->keys[i] = (uint32_t)head;
  }
}

OPERATOR bool are_equal(summary_t a, summary_t b) {
  return a.least == b.least && a.greatest == b.greatest && a.sum == b.sum;
}

OPERATOR bool is_selected_in_order(const job_t *job, size_t i) {
  const uint64_t *in = (const uint64_t *)job->in, *out = (const uint64_t *)job->out;
  uint32_t from = (uint32_t)out[i];
  return is_wanted(out[i]) && from < job->n && in[from] == out[i] &&
         (i == 0 || (uint32_t)out[i - 1] < from);
}

/* Sums of scrambled elements are equal if those are, in any order, and almost surely not else. */
OPERATOR void check_element(const job_t *job, size_t i, uint64_t count, findings_t *found) {
  const uint64_t *in = (const uint64_t *)job->in, *out = (const uint64_t *)job->out;
  const summary_t *records = (const summary_t *)job->in, *scanned = (const summary_t *)job->out;
  uint32_t bin = job->kind == HISTOGRAM ? ((const uint32_t *)job->in)[i] >> 23 : 0;
  switch (job->kind) {
  case REDUCE_RECORDS:
    found->result = summarised(found->result, records[i]);
    break;
  case SCAN_RECORDS:
    found->faults +=
        !are_equal(scanned[i], i ? summarised(scanned[i - 1], records[i]) : records[0]);
    break;
  case MAPPED_SUM:
    found->result.sum += in[i] * in[job->n + i];
    break;
  case SORT:
    found->result.sum += scrambled(in[i]) - scrambled(out[i]);
    found->faults += i > 0 && is_ahead(out[i], out[i - 1]);
    break;
  case SELECT:
    found->result.sum += is_wanted(in[i]);
    found->faults += i < count && !is_selected_in_order(job, i);
    break;
  case SEGMENTED_SCAN:
    found->faults += out[i] != (is_head(i) ? 0 : out[i - 1]) + in[i];
    break;
  default:
    found->result.sum += bin < BINS ? scrambled(bin + 1) : 0;
    if (i < BINS)
      found->result.sum -=
          scrambled(i + 1) * (job->has_short_counts ? ((const uint32_t *)out)[i] : out[i]);
  }
}

/* `count` is what a selection gave. */
OPERATOR findings_t check_part(const job_t *job, part_t part, uint64_t count) {
  findings_t found = {NO_SUMMARY, 0};
  for (size_t i = part.first; i < part.end; i += part.step)
    check_element(job, i, count, &found);
  return found;
}

OPERATOR findings_t pooled(findings_t a, findings_t b) {
  findings_t both = {summarised(a.result, b.result), a.faults + b.faults};
  return both;
}

#endif
