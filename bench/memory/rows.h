/* The rows of the pool's benchmark that have files of their own. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

void compare_queries(void);
void compare_threads(void);

#endif
