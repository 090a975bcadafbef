/* See ready_made.h. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/conformance/ready_made.h"

static const char ptx[] = "// .entry not_a_kernel(.param .u64 x)\n"
                          ".version 7.0\n"
                          ".target sm_70\n"
                          ".address_size 64\n"
                          ".visible .global .align 4 .u32 chpl_nodeID;\n"
                          ".visible .global .align 4 .u32 chpl_haltFlag;\n"
                          ".visible .global .align 8 .u64 chpl_privateObjects;\n"
                          ".visible .global .align 4 .u32 ptx_launches = 7;\n"
                          ".visible .entry ptx_add(.param .u64 cells, .param .u32 by,\n"
                          "                        .param .u64 n)\n"
                          ".maxntid 128, 1, 1\n"
                          "{\n"
                          "  .reg .pred %p; .reg .b32 %r<5>; .reg .b64 %d<4>;\n"
                          "  mov.u32 %r0, %ctaid.x;\n"
                          "  mov.u32 %r1, %ntid.x;\n"
                          "  mov.u32 %r2, %tid.x;\n"
                          "  cvt.u64.u32 %d0, %r2;\n"
                          "  mad.wide.u32 %d0, %r0, %r1, %d0;\n"
                          "  ld.param.u64 %d1, [n];\n"
                          "  setp.ge.s64 %p, %d0, %d1;\n"
                          "  @%p ret;\n"
                          "  ld.param.u64 %d2, [cells];\n"
                          "  mad.lo.s64 %d3, %d0, 4, %d2;\n"
                          "  ld.param.u32 %r3, [by];\n"
                          "  ld.u32 %r4, [%d3];\n"
                          "  add.s32 %r4, %r4, %r3;\n"
                          "  st.u32 [%d3], %r4;\n"
                          "  ret;\n"
                          "}\n"
                          ".visible .entry ptx_site(.param .u64 site, .param .u32 ln,\n"
                          "                         .param .u32 fn)\n"
                          "{\n"
                          "  .reg .b32 %r<2>; .reg .b64 %d<3>;\n"
                          "  ld.param.u64 %d0, [site];\n"
                          "  ld.param.u32 %r0, [ln];\n"
                          "  ld.param.u32 %r1, [fn];\n"
                          "  cvt.s64.s32 %d1, %r0;\n"
                          "  cvt.s64.s32 %d2, %r1;\n"
                          "  st.u64 [%d0], %d1;\n"
                          "  st.u64 [%d0+8], %d2;\n"
                          "  ret;\n"
                          "}\n"
                          ".visible .entry ptx_read_node(.param .u64 out)\n"
                          "{\n"
                          "  .reg .b32 %r; .reg .b64 %d;\n"
                          "  ld.param.u64 %d, [out];\n"
                          "  ld.global.u32 %r, [chpl_nodeID];\n"
                          "  st.u32 [%d], %r;\n"
                          "  ret;\n"
                          "}\n"
                          ".visible .entry ptx_read_object(.param .u64 out, .param .u64 pid,\n"
                          "                                .param .u32 halt, .param .u64 ticks)\n"
                          "{\n"
                          "  .reg .pred %p; .reg .b32 %r<2>; .reg .b64 %d<6>;\n"
                          "  red.global.add.u32 [ptx_launches], 1;\n"
                          "  ld.param.u32 %r0, [halt];\n"
                          "  setp.ne.s32 %p, %r0, 0;\n"
                          "  mov.u32 %r1, 1;\n"
                          "  @%p st.volatile.global.u32 [chpl_haltFlag], %r1;\n"
                          "  ld.param.u64 %d0, [ticks];\n"
                          "  mov.u64 %d1, %clock64;\n"
                          "WAIT:\n"
                          "  mov.u64 %d2, %clock64;\n"
                          "  sub.s64 %d2, %d2, %d1;\n"
                          "  setp.lt.u64 %p, %d2, %d0;\n"
                          "  @%p bra WAIT;\n"
                          "  ld.volatile.global.u64 %d3, [chpl_privateObjects];\n"
                          "  ld.param.u64 %d4, [pid];\n"
                          "  mad.lo.s64 %d3, %d4, 8, %d3;\n"
                          "  ld.u64 %d3, [%d3];\n"
                          "  ld.u64 %d3, [%d3+8];\n"
                          "  ld.param.u64 %d5, [out];\n"
                          "  st.u64 [%d5], %d3;\n"
                          "  ret;\n"
                          "}\n";

bytes_t written_ptx(void) {
  return (bytes_t){ptx, strlen(ptx)};
}

bytes_t edited_ptx(const char *old, const char *replacement) {
  const char *at = strstr(ptx, old);
  char *text = NULL;
  assert_true(asprintf(&text, "%.*s%s%s", (int)(at - ptx), ptx, replacement, at + strlen(old)) > 0);
  return (bytes_t){release_later(text, free), strlen(text)};
}

enum { MAX_IMAGE = 256 * KIB };

static bytes_t built_by_nvcc(const char *name) {
  const char *path = companion_file(name);
  skip_unless(path != NULL, "the suite was built without nvcc");
  char *bytes = host_memory(MAX_IMAGE);
  FILE *file = fopen(path, "rb");
  size_t size = file ? fread(bytes, 1, MAX_IMAGE, file) : 0;
  assert_true(file && fclose(file) == 0);
  assert_in_range(size, 1, MAX_IMAGE - 1);
  return (bytes_t){bytes, size};
}

bytes_t nvcc_cubin(void) {
  return built_by_nvcc("kernels/ready-made.cu.cubin");
}

bytes_t nvcc_fatbin(void) {
  return built_by_nvcc("kernels/ready-made.cu.fatbin");
}

bytes_t nvcc_older_cubin(void) {
  return built_by_nvcc("kernels/older.cubin");
}

bytes_t nvcc_older_fatbin(void) {
  return built_by_nvcc("kernels/older.fatbin");
}

static void unmap(void *pages) {
  munmap(pages, 2 * MAX_IMAGE);
}

bytes_t before_a_guard_page(bytes_t bytes) {
  char *pages = mmap(NULL, 2 * MAX_IMAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(release_later(pages, unmap), MAX_IMAGE, PROT_READ | PROT_WRITE), 0);
  return (bytes_t){memcpy(pages + MAX_IMAGE - bytes.size, bytes.bytes, bytes.size), bytes.size};
}
