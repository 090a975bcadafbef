/* Whether an argument is the address of ordinary host memory. A base that is shifted by an array's
 * lower bound may land in any memory, so only the places that programs point to are held certain.
 */
#ifndef CHG_HOST_WORDS_H
#define CHG_HOST_WORDS_H

#include <stdbool.h>

/* For a word in no plot: it points to host memory that the device was not told of. */
bool chg_word_lands_in_host_memory(const char *word);
/* For such a word: it is in this thread's frames or in static data, or starts a block of malloc. */
bool chg_word_is_host_object(const char *word);

#endif
