/* Settings, from the environment and from set_option. They are read alike for every back end. */
#include "tests/conformance/suite.h"

/* Whatever the run of the suite has chosen gives way. */
#define ONLY(...)                                                                                  \
  STRINGS("CHPL_GPU_MEM_STRATEGY", "CHPL_GPU_SYNC", "CHPL_GPU_CPU_WARP_SIZE",                      \
          "CHPL_RT_NUM_GPUS_PER_LOCALE", "CHPL_GPU_NO_CPU_MODE_WARNING", ON_CPU, __VA_ARGS__)

static void print_settings(void) {
  printf("%s %s sync=%d devices=%d warp=%d", chpl_gpu_backend_name(), chpl_gpu_mem_strategy_name(),
         chpl_gpu_sync_with_host, chpl_gpu_num_devices, ATTRIBUTE(WARP_SIZE));
}

PROGRAM(show_settings) {
  chpl_gpu_init();
  chpl_gpu_init();
  chpl_gpu_support_module_finished_initializing();
  print_settings();
}

static const char defaults[] = "cpu array_on_device sync=1 devices=1 warp=32";

TEST(empty_settings_are_unset) {
  assert_string_equal(run_cleanly("show_settings", ONLY("CHPL_GPU_MEM_STRATEGY=", "CHPL_GPU_SYNC= ",
                                                        "CHPL_GPU_MEM_LIMIT=")),
                      defaults);
}

TEST(letter_case_and_blanks_do_not_matter) {
  assert_string_equal(
      run_cleanly("show_settings",
                  ONLY("CHPL_GPU= CPU", "CHPL_GPU_MEM_STRATEGY=Unified_Memory\r",
                       "CHPL_GPU_SYNC=\tOFF ", "CHPL_RT_NUM_GPUS_PER_LOCALE= 3 ",
                       "CHPL_GPU_CPU_WARP_SIZE=64\n", "CHPL_GPU_UNIFIED_BACKING=Mapped")),
      "cpu unified_memory sync=0 devices=3 warp=64");
}

TEST(a_bad_value_names_the_variable_and_what_it_takes) {
  const char *const cases[][3] = {{"CHPL_GPU", "intel", "nvidia"},
                                  {"CHPL_GPU_MEM_STRATEGY", "unified", "array_on_device"},
                                  {"CHPL_GPU_UNIFIED_BACKING", "pinned", "mapped"},
                                  {"CHPL_GPU_SYNC", "maybe", "off"},
                                  {"CHPL_GPU_CPU_WARP_SIZE", "48", "64"},
                                  {"CHPL_RT_NUM_GPUS_PER_LOCALE", "-1", ""},
                                  {"CHPL_RT_NUM_GPUS_PER_LOCALE", "2x", ""},
                                  {"CHPL_GPU_MEM_LIMIT", "-5M", ""},
                                  {"CHPL_GPU_MEM_LIMIT", "12 parsecs", ""},
                                  {"CHPL_GPU_MEM_LIMIT", "99999999999999G", ""}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    char setting[80];
    (void)snprintf(setting, sizeof setting, "%s=%s", cases[i][0], cases[i][1]);
    outcome_t outcome = run_program("show_settings", ONLY(setting));
    assert_mentions(outcome.err, STRINGS("error", cases[i][0], cases[i][1], cases[i][2]));
    assert_string_equal(outcome.out, "");
    assert_int_equal(outcome.status, 1);
  }
}

static void assert_one_warning(outcome_t outcome, const char *const *facts) {
  assert_int_equal(outcome.status, 0);
  assert_string_equal(outcome.out, defaults);
  assert_mentions(outcome.err, facts);
  assert_mentions(outcome.err, STRINGS("warning"));
  assert_false(mentions(strcasestr(outcome.err, "warning") + 1, "warning:"));
}

TEST(an_unknown_name_warns_with_the_nearest_unless_it_is_chapels) {
  assert_one_warning(run_program("show_settings", ONLY("CHPL_GPU_MEM_STRATGEY=unified_memory")),
                     STRINGS("CHPL_GPU_MEM_STRATGEY", "CHPL_GPU_MEM_STRATEGY"));
  assert_string_equal(
      run_cleanly("show_settings", ONLY("CHPL_GPU_ARCH=sm_90", "CHPL_GPU_BLOCK_SIZE=512",
                                        "CHPL_GPU_SPECIALIZATION=1", "CHPL_GPU_SDK_VERSION=13")),
      defaults);
}

#define NO_GPUS "CUDA_VISIBLE_DEVICES=", "HIP_VISIBLE_DEVICES=-1"

TEST(auto_warns_once_when_it_falls_to_the_cpu) {
  outcome_t outcome = run_program("show_settings", ONLY("CHPL_GPU=auto", NO_GPUS));
  skip_unless(!mentions(outcome.out, "nvidia|amd"), "this driver does not hide its devices");
  assert_one_warning(outcome, STRINGS("CPU", "chpl-gpu-info"));
  assert_string_equal(run_cleanly("show_settings",
                                  ONLY("CHPL_GPU=auto", NO_GPUS, "CHPL_GPU_NO_CPU_MODE_WARNING=1")),
                      defaults);
  outcome_t listed =
      run_program("show_settings", ONLY("CHPL_GPU=auto", NO_GPUS, "CHPL_GPU_DEVICES=1"));
  assert_mentions(listed.err, STRINGS("no GPU can be used", "CHPL_GPU_DEVICES names device 1"));
  char wordy[700];
  (void)snprintf(wordy, sizeof wordy, "CHPL_GPU_NO_CPU_MODE_WARNING=login nodes%600s",
                 "have no GPU");
  assert_string_equal(run_cleanly("show_settings", ONLY("CHPL_GPU=auto", NO_GPUS, wordy)),
                      defaults);
  outcome = run_program("show_settings", ONLY("CHPL_GPU=nvidia", NO_GPUS));
  assert_mentions(outcome.err, STRINGS("error", "nvidia"));
  assert_int_equal(outcome.status, 1);
}

TEST(a_list_may_name_as_many_devices_as_there_can_be) {
  char list[400] = "CHPL_GPU_DEVICES=63";
  for (int device = 62; device >= 0; device--)
    (void)snprintf(list + strlen(list), sizeof list - strlen(list), ", %d", device);
  (void)run_cleanly("show_settings", ONLY(ON_CPU, "CHPL_RT_NUM_GPUS_PER_LOCALE=64", list));
}

PROGRAM(set_options) {
  watch_for_errors();
  char value[] = " Unified_Memory ";
  assert_ok(chpl_gpu_set_option("CHPL_GPU_MEM_STRATEGY", value));
  memset(value, 'x', strlen(value));
  assert_raises(chpl_gpu_set_option("CHPL_GPU_MEM_STRATEGY", value), INVALID,
                "CHPL_GPU_MEM_STRATEGY", "array_on_device");
  assert_raises(chpl_gpu_set_option("CHPL_GPU_SINC", "on"), INVALID, "CHPL_GPU_SINC",
                "CHPL_GPU_SYNC");
  assert_raises(chpl_gpu_set_option(NULL, "on"), INVALID, "");
  assert_raises(chpl_gpu_get_option("CHPL_GPU_SINC"), INVALID, "CHPL_GPU_SINC");
  assert_ok(chpl_gpu_set_option("CHPL_RT_NUM_GPUS_PER_LOCALE", "5"));
  assert_ok(chpl_gpu_set_option("CHPL_GPU_CPU_WARP_SIZE", "64"));
  assert_ok(chpl_gpu_set_option("CHPL_GPU_CPU_WARP_SIZE", NULL));
  assert_ok(chpl_gpu_set_option("CHPL_GPU_SYNC", "OFF"));
  chpl_gpu_init();
  assert_raises(chpl_gpu_set_option("CHPL_GPU_SYNC", "on"), INVALID, "init|start");
  assert_string_equal(chpl_gpu_get_option("CHPL_GPU_MEM_STRATEGY"), "unified_memory");
  assert_string_equal(chpl_gpu_get_option("CHPL_GPU_SYNC"), "off");
  assert_string_equal(chpl_gpu_get_option("CHPL_GPU_CPU_WARP_SIZE"), "32");
  assert_string_equal(chpl_gpu_get_option("CHPL_RT_NUM_GPUS_PER_LOCALE"), "2");
  print_settings();
}

TEST(options_come_before_init_and_the_environment_wins) {
  assert_string_equal(run_cleanly("set_options", ONLY("CHPL_RT_NUM_GPUS_PER_LOCALE=2")),
                      "cpu unified_memory sync=0 devices=2 warp=32");
}

PROGRAM(meet_a_limit_of_64_mib) {
  chpl_gpu_init();
  watch_for_errors();
  assert_raises_at_site(chpl_gpu_mem_array_alloc(64 * MIB + 1, 0, SITE), OUT_OF_MEMORY, "");
  chpl_gpu_mem_free(chpl_gpu_mem_array_alloc(64 * MIB, 0, HERE), HERE);
  printf("%s", chpl_gpu_get_option("CHPL_GPU_MEM_LIMIT"));
}

TEST(a_size_may_be_written_in_many_ways) {
  const char *canonical =
      run_cleanly("meet_a_limit_of_64_mib", ONLY("CHPL_GPU_MEM_LIMIT=67108864"));
  for (const char *const *setting = STRINGS("CHPL_GPU_MEM_LIMIT=64M", "CHPL_GPU_MEM_LIMIT=64mb",
                                            "CHPL_GPU_MEM_LIMIT= 65536 KiB ");
       *setting; setting++)
    assert_string_equal(run_cleanly("meet_a_limit_of_64_mib", ONLY(*setting)), canonical);
}
