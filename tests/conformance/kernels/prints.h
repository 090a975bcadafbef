/* One set of printf calls for the host and for a kernel. */
#ifndef CONFORMANCE_PRINTS_H
#define CONFORMANCE_PRINTS_H

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>

/* `n` is not known to the compiler, so that it cannot format anything itself. */
static inline void print_samples(int n, const char *text) {
  printf("plain, 100%%\n");
  printf("%d %i %u %x %X %o %c\n", -n, n, (unsigned)-n, (unsigned)n, (unsigned)n, (unsigned)n, n);
  printf("%hhd %hu %ld %llu %zu %td %jd\n", (signed char)(n * 3), (unsigned short)-n,
         -3000000000L * n, ~0ULL - (unsigned)n, (size_t)n << 33, (ptrdiff_t)-n, (intmax_t)n);
  printf("%" PRId64 " %" PRIx64 "\n", INT64_MIN + n, UINT64_MAX / (unsigned)n);
  printf("[%6d] [%-6d] [%06d] [%+d] [% d] [%#x] [%.4d]\n", n, n, n, n, n, (unsigned)n, n);
  printf("%f %.2f %e %G %a %10.3f\n", n / 7.0, (double)((float)n / 3), n * 1e100, n * 1e-9, n / 8.0,
         -n / 9.0);
  printf("%f %f %g\n", INFINITY * (double)n, (double)NAN, -0.0 * n);
  printf("[%*d] [%-*d] [%.*f] [%*.*s]\n", 7, n, 5, n, n / 20, n / 7.0, 9, n / 30, text);
  printf("%s [%10s] [%-10s] [%.3s] %s\n", text, "right", "left", text, n % 2 ? "odd" : "even");
  printf("[%*d] [%.*f]\n", 70 * n, n, 70 * n, n / 7.0);
  printf("%p\n", (void *)(uintptr_t)n);
  printf("%d %f %d %f %d %f %d %f %d %f %d %s\n", n, 0.5, 2, 1.5, 3, 2.5, 4, 3.5, 5, 4.5, 6, "end");
  printf("%s\n", text);
  printf("no newline, ");
  printf("%c", n);
  printf("\n");
}

#endif
