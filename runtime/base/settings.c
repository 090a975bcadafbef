#include "runtime/base/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "runtime/base/names.h"
#include "runtime/base/setting_parsers.h"
#include "runtime/base/task.h"

/* Any text but the words for "auto" and "off" is a path. */
static bool parse_path(const setting_t *setting, const char *text, uint64_t *number) {
  bool off = strcmp(text, "none") == 0 || (chg_parse_switch(setting, text, number) && !*number);
  bool usual = strcmp(text, "auto") == 0 || chg_parse_switch(setting, text, number);
  *number = off ? PATH_OFF : usual ? PATH_AUTO : PATH_GIVEN;
  return true;
}

const setting_t chg_setting_table[SETTING_COUNT] = {
    [SETTING_BACKEND] = {"CHPL_GPU", "auto", "auto, nvidia, amd, cpu",
                         "the back end; auto takes the first that starts", chg_parse_choice},
    [SETTING_NO_CPU_MODE_WARNING] = {"CHPL_GPU_NO_CPU_MODE_WARNING", "off", "anything, or off",
                                     "silences the warning when auto falls to the CPU",
                                     chg_parse_presence},
    [SETTING_MEM_STRATEGY] = {"CHPL_GPU_MEM_STRATEGY", "array_on_device",
                              "array_on_device, unified_memory",
                              "where arrays and other data are allocated", chg_parse_choice},
    [SETTING_UNIFIED_BACKING] = {"CHPL_GPU_UNIFIED_BACKING", "auto", "auto, managed, mapped",
                                 "what unified memory is made of; mapped is page-locked",
                                 chg_parse_choice},
    [SETTING_DEVICES] = {"CHPL_GPU_DEVICES", "all", "all, or distinct numbers such as 2,0",
                         "the driver's devices to use, in this order", chg_parse_devices},
    [SETTING_DEVICE_COUNT] = {"CHPL_RT_NUM_GPUS_PER_LOCALE", "all", "all, or a count from 0 to 64",
                              "how many devices to use; on cpu, how many to present (1)",
                              chg_parse_count},
    [SETTING_SYNC] = {"CHPL_GPU_SYNC", "on", "on, off",
                      "the first value of chpl_gpu_sync_with_host", chg_parse_switch},
    [SETTING_LAUNCH] = {"CHPL_GPU_LAUNCH", "auto", "auto, plain, graphs",
                        "how repeated launches reach the driver; auto times both on NVIDIA",
                        chg_parse_choice},
    [SETTING_INTEROP] = {"CHPL_GPU_INTEROP", "off", "off, on",
                         "orders with the default stream, and keeps the task's device current",
                         chg_parse_switch},
    [SETTING_POOL] = {"CHPL_GPU_POOL", "on", "on, off",
                      "off gives each block its own driver allocation, for vendors' tools",
                      chg_parse_switch},
    [SETTING_POOL_RESERVE] = {"CHPL_GPU_POOL_RESERVE", "0", "a size such as 512M or 2 GiB",
                              "array memory that the pool takes at a device's first use",
                              chg_parse_size},
    [SETTING_MEM_REPORT] = {"CHPL_GPU_MEM_REPORT", "off", "off, on",
                            "prints peak use and leaks by source line at exit", chg_parse_switch},
    [SETTING_CHECK] = {"CHPL_GPU_CHECK", "off", "off, on",
                       "turns silent misuse of memory into errors", chg_parse_switch},
    [SETTING_PROFILE] = {"CHPL_GPU_PROFILE", "off", "off, on",
                         "prints the time of kernels and copies by source line at exit",
                         chg_parse_switch},
    [SETTING_TRACE] = {"CHPL_GPU_TRACE", "off", "off, on, or a file",
                       "writes a timeline for Perfetto; on is chpl-gpu-trace.json", parse_path},
    [SETTING_MEM_LIMIT] = {"CHPL_GPU_MEM_LIMIT", "none", "none, or a size such as 512M or 2 GiB",
                           "the most device and unified memory held per device", chg_parse_size},
    [SETTING_STACK_SIZE] = {"CHPL_GPU_STACK_SIZE", "auto", "auto, or a size such as 64K",
                            "each thread's stack in a kernel that recurses; auto is 16K on a GPU",
                            chg_parse_size},
    [SETTING_HEAP_SIZE] = {"CHPL_GPU_HEAP_SIZE", "64M", "a size such as 512M or 2 GiB",
                           "what kernels can malloc on a device; taken only if some kernel does",
                           chg_parse_size},
    [SETTING_CPU_WARP_SIZE] = {"CHPL_GPU_CPU_WARP_SIZE", "32", "32, 64",
                               "the warp size of the CPU back end", chg_parse_choice},
    [SETTING_CACHE_DIR] = {"CHPL_GPU_CACHE_DIR", "auto", "auto, off, or a folder",
                           "where compiled IR is kept; auto is ~/.cache/chpl-gpu", parse_path},
    [SETTING_JIT_DEBUG] = {"CHPL_GPU_JIT_DEBUG", "off", "off, lines, on",
                           "IR's source lines reach GPU code; on also leaves CPU code unoptimised",
                           chg_parse_choice},
};

enum { LONGEST_TEXT = 512 };

static _Atomic(const char *) options[SETTING_COUNT];
static struct {
  _Atomic(const char *) text, reason;
} required[SETTING_COUNT];

/* Moves past the leading blanks, and gives the length without the trailing ones. */
static size_t trim(const char **text) {
  while (isspace((unsigned char)**text))
    ++*text;
  size_t length = strlen(*text);
  while (length && isspace((unsigned char)(*text)[length - 1]))
    length--;
  return length;
}

/* Copies without the surrounding blanks, in lower case. False if it had to be cut. */
static bool tidy(const char *text, char out[LONGEST_TEXT]) {
  size_t length = trim(&text);
  size_t kept = MIN(length, LONGEST_TEXT - 1);
  for (size_t i = 0; i < kept; i++)
    out[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
  out[kept] = '\0';
  return kept == length;
}

static bool is_unset(const char *text) {
  return !text || !text[strspn(text, " \t\r\n\v\f")];
}

static status_t keep_text(const char *text, setting_value_t *value) {
  name_t *name;
  TRY(chg_name_intern(text, &name));
  value->text = name->text;
  return CHPL_GPU_OK;
}

/* Unlike other values, a path keeps its letter case. */
static status_t keep_path(const setting_t *setting, const char *raw, setting_value_t *value) {
  enum { LONGEST_PATH = 4000 }; /* leaves room for a file's name */
  if (value->number != PATH_GIVEN)
    return keep_text(value->number == PATH_OFF ? "off" : "auto", value);
  size_t length = trim(&raw);
  REQUIRE(length <= LONGEST_PATH, "%s has %zu bytes; the limit is %d", setting->name, length,
          LONGEST_PATH);
  char path[LONGEST_PATH + 1];
  (void)snprintf(path, sizeof path, "%.*s", (int)length, raw);
  return keep_text(path, value);
}

static status_t keep_devices(const char *text, setting_value_t *value) {
  device_list_t list;
  char canonical[LONGEST_TEXT] = "";
  chg_read_device_list(text, &list);
  for (int i = 0; i < list.count; i++)
    chg_append(canonical, sizeof canonical, ",", "%d", list.devices[i]);
  return keep_text(list.count < 0 ? text : canonical, value);
}

static status_t parse(const setting_t *setting, const char *raw, setting_value_t *value) {
  char text[LONGEST_TEXT];
  bool is_path = setting->parse == parse_path;
  bool takes_any_text = is_path || setting->parse == chg_parse_presence;
  if ((!tidy(raw, text) && !takes_any_text) || !setting->parse(setting, text, &value->number))
    FAIL(CHPL_GPU_ERR_INVALID, "%s is '%.200s', but it accepts: %s", setting->name, raw,
         setting->accepts);
  if (is_path)
    return keep_path(setting, raw, value);
  if (setting->parse == chg_parse_devices)
    return keep_devices(text, value);
  if (setting->parse == chg_parse_switch || setting->parse == chg_parse_presence)
    (void)snprintf(text, sizeof text, "%s", value->number ? "on" : "off");
  else if (setting->parse != chg_parse_choice && value->number != SETTING_UNBOUNDED)
    (void)snprintf(text, sizeof text, "%" PRIu64, value->number);
  return keep_text(text, value);
}

/* A path keeps its folder for as long as its text stays the same, also when the runtime restarts.
 */
static status_t note_folder(setting_id_t id, setting_value_t *value, bool is_given_anew) {
  static _Atomic(const char *) texts[SETTING_COUNT], folders[SETTING_COUNT];
  if (chg_setting_table[id].parse == parse_path && (is_given_anew || texts[id] != value->text)) {
    char folder[PATH_MAX];
    setting_value_t kept = {0};
    if (getcwd(folder, sizeof folder))
      TRY(keep_text(folder, &kept));
    folders[id] = kept.text;
    texts[id] = value->text;
  }
  value->folder = folders[id];
  return CHPL_GPU_OK;
}

void chg_setting_anchor(const setting_value_t *value, const char *name, char path[PATH_MAX]) {
  if (name[0] == '/' || !value->folder ||
      snprintf(path, PATH_MAX, "%s/%s", value->folder, name) >= PATH_MAX)
    (void)snprintf(path, PATH_MAX, "%s", name);
}

status_t chg_setting_read(setting_id_t id, setting_value_t *value) {
  const setting_t *setting = &chg_setting_table[id];
  const char *raw = getenv(setting->name);
  if (is_unset(raw))
    raw = options[id];
  const char *needed = required[id].text;
  value->given = raw || needed;
  TRY(parse(setting, raw ? raw : setting->default_text, value));
  if (needed) {
    /* "auto" leaves the choice to others, so it disagrees with nothing. */
    REQUIRE(!raw || strcmp(value->text, needed) == 0 || strcmp(value->text, "auto") == 0,
            "%s is '%s', but this program needs '%s': %s", setting->name, value->text, needed,
            required[id].reason);
    TRY(parse(setting, needed, value));
  }
  return note_folder(id, value, false);
}

static nearest_t nearest_setting(const char *name) {
  nearest_t nearest = {.wanted = name};
  for (size_t id = 0; id < SETTING_COUNT; id++)
    chg_nearest_consider(&nearest, chg_setting_table[id].name);
  return nearest;
}

static bool is_for_builds(const char *name) {
  static const char *const names[] = {"CHPL_GPU_ARCH", "CHPL_GPU_BLOCK_SIZE", "CHPL_GPU_CC",
                                      "CHPL_GPU_SDK_VERSION", "CHPL_GPU_SPECIALIZATION"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strcmp(name, names[i]) == 0)
      return true;
  return false;
}

void chg_settings_warn_of_unknown(void) {
  static const char prefix[] = "CHPL_GPU_";
  for (char **entry = environ; entry && *entry; entry++) {
    if (strncasecmp(*entry, prefix, sizeof prefix - 1) != 0)
      continue;
    char name[LONGEST_TEXT];
    size_t length = strcspn(*entry, "=");
    (void)snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name - 1), *entry);
    const char *nearest = nearest_setting(name).best;
    if (strcmp(name, nearest) != 0 && !is_for_builds(name) && !is_unset(getenv(name)))
      chg_warn("%s is not a setting, and is ignored; the nearest is %s", name, nearest);
  }
}

static status_t find_setting(const char *variable, setting_id_t *id) {
  char name[LONGEST_TEXT];
  tidy(variable ? variable : "", name);
  for (*id = 0; *id < SETTING_COUNT; ++*id)
    if (strcasecmp(name, chg_setting_table[*id].name) == 0)
      return CHPL_GPU_OK;
  chg_fail(CHPL_GPU_ERR_INVALID, "'%.200s' is not a setting; the nearest is %s",
           variable ? variable : "(null)", nearest_setting(name).best);
  return CHPL_GPU_ERR_INVALID;
}

static status_t set_option(const char *variable, const char *text) {
  setting_id_t id;
  TRY(find_setting(variable, &id));
  TRY(chg_require_stopped(chg_setting_table[id].name));
  setting_value_t value = {0};
  if (!is_unset(text))
    TRY(parse(&chg_setting_table[id], text, &value));
  TRY(note_folder(id, &value, true));
  options[id] = value.text;
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_set_option(const char *variable, const char *value) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, set_option(variable, value));
}

static status_t require_option(const char *variable, const char *text, const char *reason) {
  setting_id_t id;
  TRY(find_setting(variable, &id));
  TRY(chg_require_stopped(chg_setting_table[id].name));
  setting_value_t value = {0}, why = {0};
  if (!is_unset(text)) {
    TRY(parse(&chg_setting_table[id], text, &value));
    TRY(keep_text(reason ? reason : "it was built for that", &why));
    required[id].reason = why.text;
  }
  required[id].text = value.text;
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_require_option(const char *variable, const char *value,
                                          const char *reason) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, require_option(variable, value, reason));
}

static status_t get_option(const char *variable, setting_value_t *value) {
  setting_id_t id;
  TRY(find_setting(variable, &id));
  if (!chg_is_running())
    return chg_setting_read(id, value);
  *value = chg_runtime.settings[id];
  return CHPL_GPU_OK;
}

const char *chpl_gpu_get_option(const char *variable) {
  task_t *task = chg_enter(0, 0);
  setting_value_t value = {0};
  chg_leave(task, get_option(variable, &value));
  return value.text;
}
