/* A kernel with all the bytes of parameters that chpl-gpu-cc allows, and one whose name is longer
 * than an error's message. */
#ifndef CONFORMANCE_WIDEST_H
#define CONFORMANCE_WIDEST_H

enum { WIDEST_INTS = 1000 }; /* after a pointer */

#define JOINED(a) a##a##a##a##a##a##a##a
#define EIGHTFOLD(a) JOINED(a)
#define LONG_NAMED_KERNEL EIGHTFOLD(EIGHTFOLD(EIGHTFOLD(long_)))

#endif
