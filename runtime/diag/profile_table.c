/* The profile as people read it. */
#include <inttypes.h>
#include <string.h>

#include "runtime/base/support.h"
#include "runtime/diag/profile.h"

enum { MANY = 100, WIDEST_PADDED_NAME = 40 };

typedef struct {
  char text[32];
} figure_t;

/* Gives a value to three digits, in the first unit that keeps it under 1000. */
static figure_t scaled(double value, double step, const char *const *units) {
  figure_t figure;
  const char *const *unit = units;
  for (; value >= 999.5 && unit[1]; unit++)
    value /= step;
  int decimals = unit == units || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  (void)snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, *unit);
  return figure;
}

static figure_t time_of(uint64_t ns) {
  return scaled((double)ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

static figure_t size_of(uint64_t bytes) {
  return scaled((double)bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

static figure_t rate_of(const row_t *row) {
  return scaled(1e9 * (double)row->timed_bytes / (double)MAX(row->ns, 1), 1000,
                (const char *const[]){"B/s", "kB/s", "MB/s", "GB/s", "TB/s", NULL});
}

static void print_site(FILE *out, site_t site) {
  const char *file = chg_site_file(site);
  if (file)
    (void)fprintf(out, "%s:%d", file, site.line);
  else
    (void)fputs("(no line)", out);
}

static void print_row(FILE *out, const row_t *row, uint64_t total_ns, int name_width) {
  static const figure_t unknown = {"-"};
  figure_t device = {"host"};
  if (row->device != ON_HOST)
    (void)snprintf(device.text, sizeof device.text, "%d", row->device);
  (void)fprintf(out, "%9s %5.1f%% %9" PRIu64 " %9s %9s",
                (row->timed ? time_of(row->ns) : unknown).text,
                100 * (double)row->ns / (double)MAX(total_ns, 1), row->count,
                (row->timed ? time_of(row->ns / row->timed) : unknown).text,
                (row->timed ? time_of(row->longest_ns) : unknown).text);
  if (moves_bytes(row))
    (void)fprintf(out, " %9s %10s", size_of(row->bytes).text,
                  (row->timed ? rate_of(row) : unknown).text);
  (void)fprintf(out, " %6s  %-*s  ", device.text, name_width, row->work.name);
  print_site(out, row->work.site);
  (void)fputc('\n', out);
}

static void print_table(FILE *out, const row_t *rows, size_t count, uint64_t total_ns) {
  if (!count)
    return;
  const char *heading = moves_bytes(rows) ? "copy" : "kernel";
  size_t width = strlen(heading);
  for (size_t i = 0; i < count; i++)
    width = MAX(width, strnlen(rows[i].work.name, WIDEST_PADDED_NAME));
  (void)fprintf(out, "\n%9s %6s %9s %9s %9s", "time", "share", "count", "mean", "longest");
  if (moves_bytes(rows))
    (void)fprintf(out, " %9s %10s", "bytes", "rate");
  (void)fprintf(out, " %6s  %-*s  line\n", "device", (int)width, heading);
  for (size_t i = 0; i < count; i++)
    print_row(out, &rows[i], total_ns, (int)width);
}

static bool is_wasteful(const row_t *row) {
  return row->small >= MANY && (row->work.kind == WORK_COPY || row->small > row->count / 2);
}

static void print_waste(FILE *out, const row_t *row) {
  print_site(out, row->work.site);
  if (row->work.kind == WORK_COPY)
    (void)fprintf(out,
                  ": note: %" PRIu64 " tiny copies (%s, %d bytes or fewer) took %s; "
                  "make them one contiguous or strided copy\n",
                  row->small, row->work.name, TINY_COPY_BYTES, time_of(row->small_ns).text);
  else
    (void)fprintf(out,
                  ": note: %" PRIu64 " launches of '%s' were shorter than their overhead (%s each, "
                  "against about %d us); give each more work, fuse them or record them\n",
                  row->small, row->work.name, time_of(row->small_ns / row->small).text,
                  SHORT_LAUNCH_NS / 1000);
}

void chg_profile_print(FILE *out, const row_t *rows, size_t count) {
  if (!count) {
    (void)fputs("no kernel or copy to report\n", out);
    return;
  }
  uint64_t total_ns = 0, untimed = 0;
  size_t kernels = 0, wasteful = 0;
  for (const row_t *row = rows; row < rows + count; row++) {
    total_ns += row->ns;
    untimed += row->count - row->timed;
    kernels += !moves_bytes(row);
    wasteful += is_wasteful(row);
  }
  print_table(out, rows, kernels, total_ns);
  print_table(out, rows + kernels, count - kernels, total_ns);
  if (wasteful || untimed)
    (void)fputc('\n', out);
  for (const row_t *row = rows; row < rows + count; row++)
    if (is_wasteful(row))
      print_waste(out, row);
  if (untimed)
    (void)fprintf(out,
                  "note: %" PRIu64 " of these had not ended, or their device failed, "
                  "so they are counted but not timed\n",
                  untimed);
}
