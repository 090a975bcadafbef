/* The profile's table and notes, from times that are given and not measured. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "chpl-gpu.h"
#include "runtime/diag/profile.h"

enum { UNTIMED = 0 };

static void add(int times, work_kind_t kind, const char *name, int32_t line, uint64_t bytes,
                uint64_t ns) {
  work_t work = {
      kind, name, {line, line ? chpl_gpu_register_filename("a.chpl") : 0}, .bytes = bytes};
  chg_profiling = true;
  while (times--)
    chg_profile_add(&work, 0, ns == UNTIMED ? NULL : &ns);
}

static const char *report(void) {
  static char text[4096];
  FILE *file = tmpfile();
  int old_stderr = dup(STDERR_FILENO);
  assert_true(file && old_stderr >= 0);
  dup2(fileno(file), STDERR_FILENO);
  chg_profile_report(-1);
  dup2(old_stderr, STDERR_FILENO);
  close(old_stderr);
  ssize_t size = pread(fileno(file), text, sizeof text - 1, 0);
  assert_true(size > 0);
  text[size] = '\0';
  (void)fclose(file);
  chg_profile_forget();
  return text;
}

static void rows_are_summed_and_sorted_by_time(void **state) {
  (void)state;
  add(1, WORK_FILL, "fill", 0, 1000, 999);
  add(2, WORK_COPY, "host to device", 9, 3 << 29, 100000000);
  add(2, WORK_KERNEL, "step", 7, 0, 50000000);
  add(1, WORK_KERNEL, "step", 7, 0, 200000000);
  add(1, WORK_ALGORITHM, "sort", 8, 64, 999999999);
  assert_string_equal(
      report(),
      "chpl-gpu: profile\n\n"
      "     time  share     count      mean   longest device  kernel  line\n"
      "   1.00 s  66.7%         1    1.00 s    1.00 s      0  sort    a.chpl:8\n"
      "   300 ms  20.0%         3    100 ms    200 ms      0  step    a.chpl:7\n\n"
      "     time  share     count      mean   longest     bytes       rate device  copy            "
      "line\n"
      "   200 ms  13.3%         2    100 ms    100 ms  3.00 GiB  16.1 GB/s      0  host to device  "
      "a.chpl:9\n"
      "   999 ns   0.0%         1    999 ns    999 ns  0.98 KiB  1.00 GB/s      0  fill            "
      "(no line)\n");
}

static void short_launches_are_pointed_out_when_they_are_many_and_most(void **state) {
  (void)state;
  add(99, WORK_KERNEL, "few", 1, 0, 4000);
  add(500, WORK_KERNEL, "long", 2, 0, SHORT_LAUNCH_NS);
  add(100, WORK_KERNEL, "mixed", 3, 0, 4000);
  add(100, WORK_KERNEL, "mixed", 3, 0, 50000);
  add(500, WORK_ALGORITHM, "reduce", 4, 8, 4000);
  assert_null(strstr(report(), "note:"));
  add(100, WORK_KERNEL, "short", 5, 0, 4000);
  add(1, WORK_KERNEL, "short", 5, 0, 1000000000);
  assert_non_null(strstr(report(), "\na.chpl:5: note: 100 launches of 'short' were shorter than "
                                   "their overhead (4.00 us each"));
}

static void tiny_copies_are_pointed_out_when_one_line_makes_many(void **state) {
  (void)state;
  add(99, WORK_COPY, "device to host", 1, 8, 5000);
  add(99, WORK_COPY, "device to host", 2, 8, 5000);
  add(500, WORK_COPY, "device to host", 3, TINY_COPY_BYTES + 1, 5000);
  add(500, WORK_FILL, "fill", 4, 8, 5000);
  assert_null(strstr(report(), "note:"));
  add(100, WORK_COPY, "device to host", 5, TINY_COPY_BYTES, 5000);
  assert_non_null(strstr(report(), "\na.chpl:5: note: 100 tiny copies (device to host, 4096 bytes "
                                   "or fewer) took 500 us"));
}

static void work_without_a_time_is_counted_and_spoils_no_rate(void **state) {
  (void)state;
  add(1, WORK_KERNEL, "stuck", 1, 0, UNTIMED);
  add(1, WORK_COPY, "put", 2, 1000000, 1000000);
  add(3, WORK_COPY, "put", 2, 1000000, UNTIMED);
  const char *text = report();
  assert_non_null(strstr(text, "        -   0.0%         1         -         -      0  stuck"));
  assert_non_null(strstr(text, "4   1.00 ms   1.00 ms  3.81 MiB  1.00 GB/s"));
  assert_non_null(strstr(text, "note: 4 of these had not ended"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rows_are_summed_and_sorted_by_time),
      cmocka_unit_test(short_launches_are_pointed_out_when_they_are_many_and_most),
      cmocka_unit_test(tiny_copies_are_pointed_out_when_one_line_makes_many),
      cmocka_unit_test(work_without_a_time_is_counted_and_spoils_no_rate)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
