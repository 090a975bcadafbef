/* The report, as JSON. Later releases add keys, and keep these. */
#include <inttypes.h>
#include <stdio.h>

#include "runtime/diag/json.h"
#include "util/info/report.h"

/* An absent or empty text is null. */
static void print_text(const char *before, const char *key, const char *text) {
  printf("%s\"%s\": ", before, key);
  if (!text || !*text) {
    fputs("null", stdout);
    return;
  }
  putchar('"');
  chg_json_escape(stdout, text);
  putchar('"');
}

static void print_number(const char *key, uint64_t number) {
  printf(", \"%s\": %" PRIu64, key, number);
}

static void print_flag(const char *key, bool flag) {
  printf(", \"%s\": %s", key, flag ? "true" : "false");
}

static void print_device(const gpu_device_info_t *device) {
  print_text("\n      {", "name", device->name);
  print_text(", ", "target", device->target);
  print_number("memory_bytes", device->memory_bytes);
  print_number("multiprocessors", device->multiprocessors);
  print_number("warp_size", device->warp_size);
  print_number("max_block_threads", device->max_block_threads);
  print_number("max_shared_bytes", device->max_shared_bytes);
  print_number("max_parameter_bytes", device->max_param_bytes);
  print_flag("managed_memory", device->managed_memory);
  print_flag("concurrent_managed_access", device->concurrent_managed);
  print_flag("pageable_memory_access", device->pageable_access);
  putchar('}');
}

static void print_backend(const char *name, const backend_report_t *backend) {
  print_text("\n    {", "name", name);
  print_flag("available", !backend->problem[0]);
  print_text(", ", "error", backend->problem);
  fputs(", \"devices\": [", stdout);
  for (int device = 0; device < backend->device_count; device++) {
    fputs(device ? "," : "", stdout);
    print_device(&backend->devices[device]);
  }
  fputs("]}", stdout);
}

static void print_setting(const setting_t *setting, const setting_value_t *value,
                          const char *problem) {
  print_text("\n    {", "name", setting->name);
  print_text(", ", "value", value->text);
  print_flag("set", value->given);
  print_text(", ", "error", problem);
  print_text(", ", "default", setting->default_text);
  print_text(", ", "accepts", setting->accepts);
  print_text(", ", "help", setting->help);
  putchar('}');
}

void chg_report_print_json(const report_t *report) {
  print_text("{\n  ", "version", chpl_gpu_version());
  print_text(",\n  ", "backend", report->chosen);
  print_number("device_count", (uint64_t)report->chosen_device_count);
  print_text(", ", "error", report->problem);
  fputs(",\n  \"build\": {", stdout);
  for (size_t i = 0; i < report->fact_count; i++)
    print_text(i ? ",\n    " : "\n    ", report->facts[i].key, report->facts[i].value);
  fputs("\n  },\n  \"backends\": [", stdout);
  for (size_t i = 0; i < BACKEND_COUNT; i++) {
    fputs(i ? "," : "", stdout);
    print_backend(chg_backends[i].name, &report->backends[i]);
  }
  fputs("\n  ],\n  \"settings\": [", stdout);
  for (size_t id = 0; id < SETTING_COUNT; id++) {
    fputs(id ? "," : "", stdout);
    print_setting(&chg_setting_table[id], &report->settings[id], report->setting_problems[id]);
  }
  puts("\n  ]\n}");
}
