/* A library whose constant is a module. Its builds differ only in the kernel's name. */
#ifndef KERNEL
#define KERNEL "a"
#endif

__attribute__((visibility("default"))) extern const char plugin_ptx[];
const char plugin_ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry " KERNEL "() { ret; }\n";
