/* chpl-gpu-info: its command line. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/info/report.h"

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: chpl-gpu-info [OPTION]\n"
    "Shows how chpl-gpu was built, every setting, and each back end with its devices or the\n"
    "reason that it is unavailable.\n"
    "\n"
    "  --devices   only the back ends and their devices\n"
    "  --json      everything, as JSON\n"
    "  --help      this text\n"
    "  --version   the version\n"
    "\n"
    "The exit status is 1 if a program could not start with the present settings.\n";

static int flushed(int status) {
  if (fflush(stdout) == 0 && !ferror(stdout))
    return status;
  perror("chpl-gpu-info: cannot write");
  return EXIT_FAILURE;
}

static int refuse_usage(void) {
  fputs("Try 'chpl-gpu-info --help'.\n", stderr);
  return EXIT_USAGE;
}

int main(int argc, char **argv) {
  static const struct option options[] = {{"devices", no_argument, NULL, 'd'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {0}};
  bool json = false, only_devices = false;
  for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    switch (option) {
    case 'd':
      only_devices = true;
      break;
    case 'j':
      json = true;
      break;
    case 'h':
      fputs(usage, stdout);
      return flushed(EXIT_SUCCESS);
    case 'v':
      printf("chpl-gpu-info %s\n", chpl_gpu_version());
      return flushed(EXIT_SUCCESS);
    default:
      return refuse_usage();
    }
  }
  if (optind < argc) {
    fprintf(stderr, "chpl-gpu-info: unexpected argument '%s'\n", argv[optind]);
    return refuse_usage();
  }

  static report_t report;
  chg_report_gather(&report);
  if (json)
    chg_report_print_json(&report);
  else if (only_devices)
    chg_report_print_devices(&report);
  else
    chg_report_print_text(&report);
  return flushed(report.chosen ? EXIT_SUCCESS : EXIT_FAILURE);
}
