/* The forms that a setting's value can take. Each is a setting_t.parse. */
#ifndef CHG_SETTING_PARSERS_H
#define CHG_SETTING_PARSERS_H

#include "runtime/core/settings.h"

bool chg_parse_choice(const setting_t *setting, const char *text, uint64_t *number);
bool chg_parse_switch(const setting_t *setting, const char *text, uint64_t *number);
/* Any text is "on", except the words for "off". */
bool chg_parse_presence(const setting_t *setting, const char *text, uint64_t *number);
bool chg_parse_count(const setting_t *setting, const char *text, uint64_t *number);
bool chg_parse_size(const setting_t *setting, const char *text, uint64_t *number);

#endif
