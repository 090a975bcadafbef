/* For amd-comgr.sh: prints a code object's kernels as AMD's own library reads them, which is how
 * HIP does. With an argument, it prints the target that the library makes out instead. */
#if __has_include(<amd_comgr.h>)
#include <amd_comgr.h>
#include <err.h>
#include <stdio.h>

#define MUST(call) ((call) == AMD_COMGR_STATUS_SUCCESS ? (void)0 : errx(1, "failed: %s", #call))

typedef amd_comgr_metadata_node_t node_t;

static node_t member(node_t map, const char *key) {
  node_t value;
  MUST(amd_comgr_metadata_lookup(map, key, &value));
  return value;
}

static node_t element(node_t list, size_t index) {
  node_t value;
  MUST(amd_comgr_index_list_metadata(list, index, &value));
  return value;
}

static size_t length(node_t list) {
  size_t count;
  MUST(amd_comgr_get_metadata_list_size(list, &count));
  return count;
}

/* It lasts until the next call. */
static const char *text_of(node_t map, const char *key) {
  static char text[256];
  size_t size;
  MUST(amd_comgr_get_metadata_string(member(map, key), &size, NULL));
  if (size > sizeof text)
    errx(1, "%s is too long", key);
  MUST(amd_comgr_get_metadata_string(member(map, key), &size, text));
  return text;
}

static void print_kernel(amd_comgr_data_t data, node_t kernel) {
  amd_comgr_symbol_t descriptor;
  MUST(amd_comgr_symbol_lookup(data, text_of(kernel, ".symbol"), &descriptor));
  fputs(text_of(kernel, ".name"), stdout);
  node_t arguments = member(kernel, ".args");
  for (size_t i = 0; i < length(arguments); i++) {
    printf(" %s", text_of(element(arguments, i), ".offset"));
    printf("+%s", text_of(element(arguments, i), ".size"));
  }
  putchar('\n');
}

int main(int argc, char **argv) {
  (void)argv;
  static char bytes[4 << 20];
  size_t size = fread(bytes, 1, sizeof bytes, stdin);
  amd_comgr_data_t data;
  MUST(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
  MUST(amd_comgr_set_data(data, size, bytes));
  if (argc > 1) {
    char target[256] = "";
    MUST(amd_comgr_get_data_isa_name(data, &size, NULL));
    MUST(amd_comgr_get_data_isa_name(data, &size, size <= sizeof target ? target : NULL));
    puts(target);
    return 0;
  }
  node_t metadata;
  MUST(amd_comgr_get_data_metadata(data, &metadata));
  node_t kernels = member(metadata, "amdhsa.kernels");
  for (size_t i = 0; i < length(kernels); i++)
    print_kernel(data, element(kernels, i));
  return 0;
}
#endif
