/* Whether an argument is the address of ordinary host memory. */
#ifndef CHG_HOST_WORDS_H
#define CHG_HOST_WORDS_H

#include <stdbool.h>

/* For a word in no plot: it points to host memory that the device was not told of. */
bool chg_word_lands_in_host_memory(const char *word);

#endif
