/* The PTX reader, on text written here. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/image/support.h"

#define HEADER ".version 7.0\n.target sm_70\n.address_size 64\n"
#define KERNEL                                                                                     \
  ".visible .entry k(.param .u64 p, .param .u32 n)\n{\n  { ld.global.u8 %rs1, [g]; }\n}"

static const char module[] = HEADER ".global .align 4 .u32 g[2] = {1, 2};\n" KERNEL;
static const char module_symbols[] = "k(0+8 8+4) | g:8";

static const code_t *read_text(const char *text) {
  const code_t *code = expect_read(text, strlen(text))->codes;
  assert_int_equal(code->format, CODE_PTX);
  assert_false(code->ours);
  return code;
}

static void refuse_text(const char *text, const char *complaint) {
  expect_refused(text, strlen(text), complaint);
}

static void names_the_target(void **state) {
  (void)state;
  assert_string_equal(read_text(module)->target, "compute_70");
  assert_string_equal(read_text(".version 8.0 .target sm_90a, debug")->target, "compute_90a");
  assert_string_equal(read_text(".version 8.8 .target texmode_independent,compute_100f")->target,
                      "compute_100f");
  refuse_text(".version 8.0 .target debug", "such as sm_90");
  refuse_text(".version 8.0 .target sm_x\n", "such as sm_90");
  refuse_text(".version 8.0 .address_size 64\n", "'.target'");
}

static void text_ends_at_a_nul_or_at_the_size(void **state) {
  (void)state;
  const code_t *code = read_text(module);
  assert_int_equal(code->size, strlen(module));
  assert_false(code->nul_follows);

  static const char with_junk[] = HEADER KERNEL "\0.entry junk( \xff";
  code = expect_read(with_junk, sizeof with_junk - 1)->codes;
  assert_int_equal(code->size, strlen(with_junk));
  assert_true(code->nul_follows);
  expect_symbols(code, "k(0+8 8+4) |");
}

static void takes_text_as_editors_save_it(void **state) {
  (void)state;
  static const char saved[] = "\xEF\xBB\xBF// caf\xC3\xA9 .entry no() {\r\n/* .entry\r\nnone */\r\n"
                              ".version 7.0\r\n.target sm_70\r\n#line 4\r\n"
                              ".entry/**/k(\r\n\t.param .u64 p, // }\r\n\t.param .u32 n\r\n)\r\n"
                              "{ /* } */ }\r\n.global .u32 g[2];\r\n// the end";
  const code_t *code = read_text(saved);
  expect_symbols(code, module_symbols);
  assert_int_equal(code->size, strlen(saved) - 3);
  assert_memory_equal(code->bytes, saved + 3, code->size);
}

static void lays_out_parameters(void **state) {
  (void)state;
  expect_symbols(read_text(HEADER ".entry bare {} .entry none() {}"), "bare() none() |");
  expect_symbols(read_text(HEADER ".entry k(.param .u8 a, .param .align 16 .b8 b[0x11],"
                                  ".param .f16x2 c, .param .align 1 .b64 d, .param .b16 e[3][2U])"
                                  ".maxntid 128, 1, 1 .pragma \"nounroll\"; { ret; }"),
                 "k(0+1 16+17 36+4 40+8 48+12) |");
  /* The alignment after .ptr is that of what it points to. */
  expect_symbols(read_text(HEADER ".entry k(.param .u8 a, .param .u64 .ptr .global .align 256 b,"
                                  ".param .u8 c, .param .u64 .ptr.const.align 1 d) {}"),
                 "k(0+1 8+8 16+1 24+8) |");
}

static void leaves_layouts_that_depend_on_the_gpu_unknown(void **state) {
  (void)state;
  expect_symbols(read_text(HEADER ".entry k(.param .u8 a, .param .align 64 .b8 map[128]) {}"
                                  ".entry t(.param .texref a, .param .u8 b) {}"),
                 "k(?) t(?) |");
}

static void lists_only_kernels_that_are_defined(void **state) {
  (void)state;
  expect_symbols(read_text(HEADER ".extern .entry other(.param .u8 a); .entry k(.param .u8 a);"
                                  ".extern .func (.param .b32 r) vprintf(.param .b64 f);"
                                  ".weak .func f() { ret; } .entry k(.param .u8 a) {}"
                                  ".file 1 \"C:\\{\\\", 12, 34\n.entry after() {}"
                                  ".section .debug_str { L1: .b8 0 }"),
                 "after() k(0+1) |");
}

static void lists_variables_that_can_be_written(void **state) {
  (void)state;
  expect_symbols(read_text(HEADER ".visible .global .attribute(.managed) .align 8 .u64 managed;"
                                  ".const .v4 .f32 a[2], b; .common .global .u16 c;"
                                  ".global .u32 open[][2] = {{1, 2}, {3, 4}, {5, 6}};"
                                  ".global .b8 $str$1[2] = {65}; .global .b8 _$_str_$_2[2] = {65};"
                                  ".global .u64 pointer = generic($str$1) + 1;"
                                  ".extern .global .u32 elsewhere; .global .texref texture;"
                                  ".extern .shared .b8 dynamic[]; .shared .u32 tile[4];"
                                  ".func f() { .global .u8 inner; st.global.u8 [inner], 1; }"),
                 "| a:32 b:16 c:2 inner:1 managed:8 open:24 pointer:8");
}

static void says_what_is_wrong_and_where(void **state) {
  (void)state;
  refuse_text("", "empty");
  refuse_text("hello", "not a chpl-gpu container, LLVM IR, PTX");
  refuse_text(HEADER "\n\nhello there\n", "line 6: expected a directive, not 'hello'");
  refuse_text(HEADER ".entry k() { \x01 }", "byte 0x01");
  refuse_text(HEADER "/* open", "end of a comment");
  refuse_text(HEADER ".entry k(.reg .u8 a) {}", "'.param'");
  refuse_text(HEADER ".entry k(.param .align 3 .u8 a) {}", "power of two");
  refuse_text(HEADER ".entry k(.param .b8 a[1048577]) {}", "more than 1048576 bytes");
  refuse_text(HEADER ".global .u64 g[0x2000000000000000];", "over 2^64 bytes");
  refuse_text(HEADER ".global .u8 g[99999999999999999999];", "a number");
}

/* A cut between two statements leaves a whole module, which nothing can tell from a small one. */
static void refuses_a_cut_inside_a_statement(void **state) {
  (void)state;
  size_t variable = strlen(HEADER), kernel = strlen(module) - strlen(KERNEL);
  expect_every_cut_refused(module, strlen(".version"), strlen(".version 7.0\n.target sm_70"));
  expect_every_cut_refused(module, variable + 1, kernel - 1);
  expect_every_cut_refused(module, kernel + 1, strlen(module));
}

static void survives_damage_and_lack_of_memory(void **state) {
  (void)state;
  expect_damage_survived(module, strlen(module), NULL);
  expect_allocation_failures_survived(module, strlen(module));
}

static void reads_back_many_random_kernels(void **state) {
  (void)state;
  enum { KERNELS = 20000, PARAMS = 6 };
  static code_param_t layouts[KERNELS][PARAMS];
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  assert_non_null(out);
  fputs(HEADER, out);
  for (int k = KERNELS - 1; k >= 0; k--) {
    fprintf(out, ".entry k%05d", k);
    for (uint32_t p = 0, end = 0; p < PARAMS; p++) {
      uint32_t alignment = 1U << random_below(5), bytes = 1 + (uint32_t)random_below(40);
      fprintf(out, "%c.param .align %u .b8 p%u[%u]", p ? ',' : '(', alignment, p, bytes);
      while (end % alignment)
        end++;
      layouts[k][p] = (code_param_t){end, bytes};
      end += bytes;
    }
    fputs(") {}\n", out);
  }
  assert_int_equal(fclose(out), 0);
  const code_symbols_t *symbols = read_text(text)->symbols;
  free(text);
  assert_int_equal(symbols->kernel_count, KERNELS);
  for (size_t k = 0; k < KERNELS; k++) {
    assert_int_equal(symbols->kernels[k].param_count, PARAMS);
    assert_memory_equal(symbols->kernels[k].params, layouts[k], sizeof layouts[k]);
  }
  assert_null(chg_symbols_kernel(symbols, "k"));
  assert_null(chg_symbols_global(symbols, "k00000"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_the_target),
      cmocka_unit_test(text_ends_at_a_nul_or_at_the_size),
      cmocka_unit_test(takes_text_as_editors_save_it),
      cmocka_unit_test(lays_out_parameters),
      cmocka_unit_test(leaves_layouts_that_depend_on_the_gpu_unknown),
      cmocka_unit_test(lists_only_kernels_that_are_defined),
      cmocka_unit_test(lists_variables_that_can_be_written),
      cmocka_unit_test(says_what_is_wrong_and_where),
      cmocka_unit_test(refuses_a_cut_inside_a_statement),
      cmocka_unit_test(survives_damage_and_lack_of_memory),
      cmocka_unit_test(reads_back_many_random_kernels),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
