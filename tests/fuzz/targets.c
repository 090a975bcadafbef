/* The table of targets. Formats that share an entry point still get a corpus each. */
#include "tests/fuzz/fuzz.h"

const target_t targets[] = {
    {"container", fuzz_container},
    {"bundle", fuzz_image},
    {"fatbin", fuzz_image},
    {"ptx", fuzz_image},
    {"cubin", fuzz_image},
    {"hsaco", fuzz_image},
    {"amd-metadata", fuzz_amd_metadata},
    {"ir", fuzz_image},
    {"cpu-library", fuzz_cpu_library},
    {"cache-entry", fuzz_cache_entry},
    {"settings", fuzz_settings},
    {"message", fuzz_message},
    {"conversion", fuzz_conversion},
    {0},
};
