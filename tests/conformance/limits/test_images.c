/* The limits of images, and many kernels and images at once. No code here is ever loaded. */
#include <sys/mman.h>

#include "tests/conformance/ready_made.h"

#define PTX_HEADER ".version 7.0 .target sm_70 .address_size 64 "

static const size_t largest_image = (size_t)16 << 30;

static void unmap(void *pages) {
  munmap(pages, largest_image + 1);
}

/* Only its start can be read, so nothing that reads on gets far. */
static void *vast_image(const void *start, size_t size) {
  void *pages = mmap(NULL, largest_image + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  skip_unless(pages != MAP_FAILED, "needs 16 GiB of address space");
  assert_int_equal(mprotect(release_later(pages, unmap), size, PROT_READ | PROT_WRITE), 0);
  return memcpy(pages, start, size);
}

/* A fatbin, whose headers are these words, of compressed entries for sm_90. The last has the rest.
 */
static void *vast_fatbin(size_t entries, size_t size) {
  enum { HEADER_WORDS = 2, ENTRY_WORDS = 8, PAYLOAD_SIZE = 1 };
  const uint64_t header[HEADER_WORDS] = {0x00100001BA55ED50, size - sizeof header};
  const uint64_t entry[ENTRY_WORDS] = {0x0000004001010002, 0, 0, 90ULL << 32, 0, 0x2000};
  size_t used = sizeof header + entries * sizeof entry;
  uint64_t *words = memcpy(host_memory(used), header, sizeof header), *last = NULL;
  for (size_t i = 0; i < entries; i++)
    last = memcpy(words + HEADER_WORDS + i * ENTRY_WORDS, entry, sizeof entry);
  last[PAYLOAD_SIZE] = size - used;
  return vast_image(words, used);
}

static void assert_registers(const void *bytes, size_t size) {
  chpl_gpu_image_t *image = chpl_gpu_register_image(bytes, size);
  assert_non_null(image);
  assert_ok(chpl_gpu_unregister_image(image));
}

TEST(limit_an_image_has_16_gib_and_no_more) {
  const size_t past = largest_image + 1;
  assert_registers(vast_fatbin(1, largest_image), largest_image);
  assert_raises(chpl_gpu_register_image(vast_fatbin(1, past), past), BAD_IMAGE, "limit is 16 GiB");
  /* These have no end but their size. */
  assert_registers(vast_image("BC\xC0\xDE", 4), largest_image - 1);
  assert_raises(chpl_gpu_register_image(vast_image("BC\xC0\xDE", 4), past), BAD_IMAGE, "16 GiB");
  assert_raises(chpl_gpu_register_image(vast_image("\177ELF", 4), SIZE_MAX), BAD_IMAGE, "16 GiB");
}

TEST(limit_an_image_that_marks_its_own_end_needs_no_size) {
  assert_non_null(chpl_gpu_get_kernel(scratch_image(written_ptx().bytes, SIZE_MAX), "ptx_add"));
  assert_registers(vast_fatbin(1, MIB), SIZE_MAX);
}

TEST(limit_ir_of_1_gib_is_refused_unread) {
  chpl_gpu_image_t *image = scratch_image(vast_image("BC\xC0\xDE", 4), 1024 * MIB);
  assert_raises(chpl_gpu_get_kernel(image, "k"), BAD_IMAGE, "limit is 1 GiB");
}

TEST(limit_a_fatbin_has_256_targets_and_no_more) {
  assert_registers(vast_fatbin(256, MIB), MIB);
  assert_raises(chpl_gpu_register_image(vast_fatbin(257, MIB), MIB), BAD_IMAGE, "256 targets");
}

TEST(limit_ready_made_code_declares_1_mib_of_parameters_and_no_more) {
  static const char most[] = PTX_HEADER ".entry k(.param .u8 a, .param .b8 b[1048575]) {}",
                    past[] = PTX_HEADER ".entry k(.param .u8 a, .param .b8 b[1048576]) {}";
  assert_registers(most, sizeof most);
  assert_raises(chpl_gpu_register_image(past, sizeof past), BAD_IMAGE, "'k'", "1048576");
}

/* Names that differ only after their first 150 bytes. It lasts until the next call. */
static const char *long_name(size_t image, size_t kernel) {
  static char name[200];
  (void)snprintf(name, sizeof name, "k%0150d_%zu_%zu", 0, image, kernel);
  return name;
}

static chpl_gpu_image_t *register_numbered(size_t image, size_t kernels) {
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  assert_non_null(out);
  fputs(PTX_HEADER, out);
  for (size_t k = 0; k < kernels; k++)
    fprintf(out, ".entry %s() {}\n", long_name(image, k));
  assert_int_equal(fclose(out), 0);
  return chpl_gpu_register_image(release_later(text, free), size);
}

TEST(limit_each_of_many_kernels_in_many_images_is_found_by_its_name) {
  enum { IMAGES = 500, KERNELS = 20 };
  chpl_gpu_image_t *images[IMAGES] = {0};
  for (int step = 0; step < 2 * IMAGES; step++) {
    size_t i = random_below(IMAGES);
    assert_ok(chpl_gpu_unregister_image(images[i]));
    images[i] = images[i] ? NULL : register_numbered(i, KERNELS);
    if (!images[i] && step % 16 == 0)
      assert_raises(chpl_gpu_get_kernel(NULL, long_name(i, 0)), NO_KERNEL, "no registered image");
  }
  for (size_t i = 0; i < IMAGES; i++) {
    for (size_t k = 0; images[i] && k < KERNELS; k++)
      assert_ptr_equal(chpl_gpu_get_kernel(NULL, long_name(i, k)),
                       chpl_gpu_get_kernel(images[i], long_name(i, k)));
    assert_ok(chpl_gpu_unregister_image(images[i]));
  }
}

TEST(limit_the_nearest_name_may_differ_only_after_a_long_start) {
  chpl_gpu_image_t *image = register_numbered(7, 100);
  assert_raises(chpl_gpu_get_kernel(image, long_name(8, 42)), NO_KERNEL, "_7_42'");
  assert_ok(chpl_gpu_unregister_image(image));
}
