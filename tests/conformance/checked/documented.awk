# Makes a program of the manual's section on checked mode. Given a number, it runs that example;
# given a second argument too, it prints the message that the manual shows for it.
BEGIN {
  print "#include <chpl-gpu.h>\n#include <stdio.h>\n#include <stdlib.h>"
  print "#define HERE __LINE__, chpl_gpu_register_filename(__FILE__)"
  print "static void fill_squares(void *cells, int64_t n, int32_t ln, int32_t fn) {"
  print "  void *cfg = chpl_gpu_init_kernel_cfg(\"fill_squares\", n, 64, 2, 0, 0, 0, ln, fn);"
  print "  chpl_gpu_arg_pass(cfg, &cells);\n  chpl_gpu_arg_pass(cfg, &n);"
  print "  chpl_gpu_launch_kernel(cfg);\n  chpl_gpu_deinit_kernel_cfg(cfg);\n}"
  print "int main(int argc, char **argv) {\n  chpl_gpu_init();\n  switch (atoi(argv[1])) {"
}
/^## / { inside = $0 == "## Checked mode" }
!inside { next }
/^```c$/ { part = "code"; code = ""; next }
/^```text$/ { part = "message"; next }
/^```$/ { part = ""; next }
part == "code" { code = code $0 "\n" }
part == "message" {
  printf "case %d: {\nif (argc > 2) return puts(\"%s\") < 0;\n", ++count, $0
  printf "#line 1 \"bug.c\"\n%sreturn 0;\n}\n", code
}
END { print "default: return 2;\n}\n}" }
