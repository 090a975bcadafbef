/* Loading PTX, cubins and fatbins, and refusing what cannot run. */
#include "tests/conformance/ready_made.h"

/* A driver double loads these images but cannot run them. */
static void check_ptx(bytes_t ptx) {
  enum { N = 300 };
  chpl_gpu_image_t *image = scratch_image(ptx.bytes, ptx.size);
  assert_non_null(chpl_gpu_get_global(image, "ptx_launches", NULL));
  if (!on_nvidia_hardware())
    return;
  int *cells = zeroed_array((N + 1) * sizeof *cells);
  finish_launch(cfg_for(image, "ptx_add", N, 128, 0), ARGUMENTS(&cells, INT(6), INT64(N)));
  const int *seen = fetch(cells, (N + 1) * sizeof *cells);
  for (int i = 0; i <= N; i++)
    assert_int_equal(seen[i], i < N ? 6 : 0);
}

TEST(ptx_needs_no_final_nul) {
  need_nvidia_driver();
  check_ptx(before_a_guard_page(written_ptx()));
  bytes_t followed = edited_ptx("  st.u64 [%d5], %d3;\n  ret;\n}\n", "  ret;\n}junk \377\1");
  check_ptx((bytes_t){followed.bytes, followed.size - strlen("junk \377\1")});
  check_ptx((bytes_t){written_ptx().bytes, written_ptx().size + 1});
}

TEST(ptx_may_have_crlf_line_ends) {
  need_nvidia_driver();
  bytes_t ptx = written_ptx();
  char *text = host_memory(2 * ptx.size);
  char *end = text;
  for (size_t i = 0; i < ptx.size; i++) {
    if (ptx.bytes[i] == '\n')
      *end++ = '\r';
    *end++ = ptx.bytes[i];
  }
  check_ptx((bytes_t){text, strlen(text)});
}

TEST(ready_made_kernels_have_their_arguments_checked) {
  need_nvidia_driver();
  chpl_gpu_image_t *image = scratch_image(written_ptx().bytes, written_ptx().size);
  int *cell = zeroed_array(sizeof *cell);
  assert_raises_at_site(LAUNCH_AT_SITE("ptx_add", 1, 1, &cell, INT(1)), INVALID, "2", "3");
  void *cfg = cfg_for(image, "ptx_add", 1, 1, 0);
  assert_raises_at_site(chpl_gpu_arg_value(cfg, INT(0), 4), INVALID, "4", "8");
  chpl_gpu_deinit_kernel_cfg(cfg);
  assert_raises(chpl_gpu_get_kernel(image, "ptx_sight"), NO_KERNEL, "ptx_site");
  assert_raises(chpl_gpu_get_kernel(image, "not_a_kernel"), NO_KERNEL, "not_a_kernel");
}

TEST(a_ready_made_kernel_may_take_the_launch_site) {
  need_nvidia_hardware();
  (void)scratch_image(written_ptx().bytes, written_ptx().size);
  const int64_t wanted[] = {SITE};
  int64_t *site = zeroed_array(sizeof wanted);
  LAUNCH_AT_SITE("ptx_site", 1, 1, &site);
  assert_memory_equal(fetch(site, sizeof wanted), wanted, sizeof wanted);
}

TEST(a_block_too_large_for_one_kernel_names_its_maximum) {
  need_nvidia_driver();
  chpl_gpu_image_t *image = scratch_image(written_ptx().bytes, written_ptx().size);
  enum { N = 100000 };
  int *cells = zeroed_array(N * sizeof *cells);
  assert_raises_at_site(LAUNCH_AT_SITE("ptx_add", N, 256, &cells, INT(1), INT64(N)), INVALID, "256",
                        "128");
  assert_launches_work();
  if (!on_nvidia_hardware())
    return;
  finish_launch(chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(image, "ptx_add"), (int64_t[]){N, 1, 1},
                                    NULL, 0, HERE),
                ARGUMENTS(&cells, INT(2), INT64(N)));
  assert_int_equal(load_int(&cells[N - 1]), 2);
}

TEST(a_kernel_that_needs_many_registers_names_its_largest_block) {
  need_nvidia_driver();
  skip_unless(ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) == 9, "needs compute capability 9");
  bytes_t cubin = nvcc_cubin();
  (void)scratch_image(cubin.bytes, cubin.size);
  int *out = zeroed_array(2 * sizeof *out);
  const chpl_gpu_error_t *error = assert_raises_at_site(
      LAUNCH_AT_SITE("ready_hoard", 1, 1024, &out, INT(6)), INVALID, "1024", "at most ");
  int most = (int)strtol(strstr(error->message, "at most ") + strlen("at most "), NULL, 10);
  assert_in_range(most, 256, 640); /* 65,536 registers, and 100 to 255 for each thread */
  assert_raises(LAUNCH("ready_hoard", 1, most + 1, &out, INT(6)), INVALID, number(most));
  assert_launches_work();
  if (!on_nvidia_hardware())
    return;
  LAUNCH("ready_hoard", 1, most, &out, INT(6));
  assert_int_equal(load_int(&out[1]), 7);
}

TEST(a_ready_made_kernel_cannot_be_split) {
  need_nvidia_driver();
  chpl_gpu_image_t *image = scratch_image(written_ptx().bytes, written_ptx().size);
  int *cell = zeroed_array(sizeof *cell);
  assert_raises_at_site(
      finish_launch(chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(image, "ptx_add"),
                                        (int64_t[]){1, 70000, 1}, (int[]){1, 1, 1}, 0, SITE),
                    ARGUMENTS(&cell, INT(1), INT64(1))),
      INVALID, "70000", "65535");
}

/* An image may be refused when it is registered, or only when it is needed. */
static void launch_from(bytes_t bytes, const char *kernel, int *out) {
  chpl_gpu_image_t *image = scratch_image(bytes.bytes, bytes.size);
  if (image)
    finish_launch(cfg_for(image, kernel, 1, 1, 0), ARGUMENTS(&out));
}

TEST(ptx_that_the_driver_refuses_comes_with_its_log) {
  need_nvidia_hardware();
  int *out = zeroed_array(sizeof *out);
  assert_raises(launch_from(edited_ptx(".version 7.0", ".version 9.9"), "ptx_read_node", out),
                BAD_IMAGE, "9.9", "driver");
  assert_raises(launch_from(edited_ptx("add.s32", "frobnicate.s32"), "ptx_read_node", out),
                BAD_IMAGE, "frobnicate");
  assert_launches_work();
}

TEST(forty_thousand_bytes_of_parameters_name_the_size_and_the_limit) {
  need_nvidia_driver();
  bytes_t ptx = edited_ptx(".visible .entry ptx_site",
                           ".visible .entry ptx_huge(.param .align 8 .b8 bytes[40000]) { ret; }\n"
                           ".visible .entry ptx_site");
  chpl_gpu_image_t *image = scratch_image(ptx.bytes, ptx.size);
  /* The driver, if it is asked first, counts in hexadecimal. */
  assert_raises(finish_launch(cfg_for(image, "ptx_huge", 1, 1, 0), ARGUMENTS(host_memory(40000))),
                UNFIT_IMAGE, "40000|0x9c40", "4096|32764|0x1100");
}

TEST(nvidia_code_on_the_cpu_lists_its_targets) {
  skip_unless(backend_is("cpu"), "needs the CPU back end");
  assert_raises(launch_from(written_ptx(), "ptx_read_node", NULL), BAD_IMAGE, "compute_70");
  assert_raises_at_site(LAUNCH_AT_SITE("ptx_read_node", 1, 1, INT64(0)), BAD_IMAGE, "compute_70");
  assert_launches_work();
}

TEST(nvccs_code_on_the_cpu_lists_its_targets) {
  skip_unless(backend_is("cpu"), "needs the CPU back end");
  bytes_t cubin = nvcc_cubin();
  bytes_t fatbin = nvcc_fatbin();
  assert_raises(launch_from(cubin, "ready_read_node", NULL), BAD_IMAGE, "sm_90");
  assert_raises(launch_from(fatbin, "ready_read_node", NULL), BAD_IMAGE, "sm_90", "compute_75");
}

TEST(a_cubin_for_another_gpu_lists_its_target) {
  need_nvidia_driver();
  skip_unless(ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) >= 8, "needs compute capability 8 or later");
  bytes_t cubin = nvcc_older_cubin();
  assert_raises(launch_from(cubin, "ready_read_node", NULL), BAD_IMAGE, "sm_75");
}

TEST(a_cubin_for_another_gpu_runs_by_the_ptx_beside_it) {
  need_nvidia_hardware();
  int *node = array_of(INT(-1), sizeof *node);
  launch_from(nvcc_older_fatbin(), "ready_read_node", node);
  assert_int_equal(load_int(node), 0);
}

static void assert_refused(bytes_t bytes, const char *kernel) {
  bytes_t guarded = before_a_guard_page(bytes);
  assert_raises(launch_from(guarded, kernel, NULL), BAD_IMAGE, "");
}

TEST(an_empty_or_unknown_image_is_refused) {
  assert_refused((bytes_t){"", 0}, "any");
  assert_refused((bytes_t){"\177ELF", 4}, "any");
  assert_refused((bytes_t){"int main(void) {}\n", 18}, "any");
  assert_refused((bytes_t){host_memory(4096), 4096}, "any");
  for (size_t size = 1; size < 5000; size *= 3)
    assert_refused((bytes_t){random_bytes(size), size}, "any");
  assert_raises(chpl_gpu_register_image(NULL, 0), UNFIT_IMAGE, "");
  assert_refused((bytes_t){written_ptx().bytes, written_ptx().size - 10}, "ptx_read_node");
  assert_launches_work();
}

TEST(a_cut_off_image_is_refused_without_a_read_past_its_end) {
  const bytes_t images[] = {nvcc_cubin(), nvcc_fatbin()};
  for (size_t i = 0; i < COUNT(images); i++)
    for (size_t size = images[i].size - 1; size > 0; size = size * 4 / 5)
      assert_refused((bytes_t){images[i].bytes, size}, "ready_read_node");
}

static outcome_t run_chapel_binary(void) {
  const char *path = companion_file("chapel-binary");
  skip_unless(path != NULL, "the suite was built without nvcc");
  return run_executable(path);
}

TEST(a_program_with_only_chapels_binary_and_calls_runs) {
  need_nvidia_hardware();
  outcome_t outcome = run_chapel_binary();
  assert_mentions(outcome.err, STRINGS("14", "error: halt reached in GPU kernel"));
  assert_string_equal(outcome.out, "sum -999000 from line 12\n");
  assert_int_equal(outcome.status, 1);
}

TEST(chapels_binary_is_registered_even_where_it_cannot_run) {
  skip_unless(backend_is("cpu"), "needs the CPU back end");
  outcome_t outcome = run_chapel_binary();
  assert_mentions(outcome.err, STRINGS("error", "sm_90", "compute_75"));
  assert_int_equal(outcome.status, 1);
}
