/* Formats the printf calls that kernels pack; gpu/kernel_abi.h has their layout. */
#ifndef CHG_MESSAGE_H
#define CHG_MESSAGE_H

#include <stdio.h>

/* A message that is cut off gives what it has, and then "...". A greater width or precision than
 * `widest` counts as that. */
void chg_message_print(FILE *out, const char *message, size_t size, int widest);
/* Leaves `text` alone if there is no memory to format with. */
void chg_message_format(char *text, size_t text_size, const char *message, size_t size);

#endif
