/* Users' text as JSON. */
#ifndef CHG_JSON_H
#define CHG_JSON_H

#include <stdio.h>

/* The inside of a string, without quotes. A byte that is not UTF-8 becomes U+FFFD. */
void chg_json_escape(FILE *out, const char *text);

#endif
