/* The report, for people. */
#include <stdio.h>

#include "util/info/report.h"

static void print_device(int number, const gpu_device_info_t *device) {
  printf("    %d: %s (%s), %.1f GiB\n", number, device->name, device->target,
         (double)device->memory_bytes / (1 << 30));
  printf("       %u multiprocessors, warps of %u, blocks of up to %u threads and %u KiB shared\n",
         device->multiprocessors, device->warp_size, device->max_block_threads,
         device->max_shared_bytes / 1024);
}

void chg_report_print_devices(const report_t *report) {
  puts("Back ends");
  for (size_t i = 0; i < BACKEND_COUNT; i++) {
    const backend_report_t *backend = &report->backends[i];
    printf("  %s: %s%s\n", chg_backends[i].name,
           backend->problem[0] ? "unavailable: " : "available", backend->problem);
    for (int device = 0; device < backend->device_count; device++)
      print_device(device, &backend->devices[device]);
  }
  if (report->chosen)
    printf("A program here runs on %s, with %d device%s.\n", report->chosen,
           report->chosen_device_count, report->chosen_device_count == 1 ? "" : "s");
  else
    printf("A program here cannot start: %s\n", report->problem);
}

static void print_setting(const setting_t *setting, const setting_value_t *value,
                          const char *problem) {
  if (problem[0])
    printf("  error: %s\n", problem);
  else
    printf("  %s=%s%s\n", setting->name, value->text, value->given ? " (set)" : "");
  printf("      %s\n      accepts: %s; default: %s\n", setting->help, setting->accepts,
         setting->default_text);
}

void chg_report_print_text(const report_t *report) {
  printf("chpl-gpu %s\n", chpl_gpu_version());
  for (const build_fact_t *fact = report->facts; fact < report->facts + report->fact_count; fact++)
    printf("  %-16s %s\n", fact->label, fact->value[0] ? fact->value : "none");
  puts("\nSettings");
  for (size_t id = 0; id < SETTING_COUNT; id++)
    print_setting(&chg_setting_table[id], &report->settings[id], report->setting_problems[id]);
  putchar('\n');
  chg_report_print_devices(report);
}
