/* Halts and printing, for every target. The work is out of line and takes what it needs of the
 * launch state by value, so a kernel that does neither pays for a branch and no more. */
#include "compiler/device/shim.h"

#define OUT_OF_LINE __attribute__((noinline, cold))

/* Counts every byte, and stores those that fit. */
typedef struct {
  char *bytes;
  uint64_t capacity, size;
  uint64_t start; /* in `bytes`, which wrap round if they are the print buffer */
  uint32_t taken; /* arguments */
} sink_t;

static void put_byte(sink_t *sink, char byte) {
  if (sink->size < sink->capacity)
    sink->bytes[(sink->start + sink->size) % PRINT_BUFFER_BYTES] = byte;
  sink->size++;
}

static void put_text(sink_t *sink, const char *text, uint32_t longest) {
  for (uint32_t i = 0; i < longest && text[i]; i++)
    put_byte(sink, text[i]);
  put_byte(sink, '\0');
}

/* With AS_VPRINTF, the rest of `left` counts the 4-byte words that have been passed. */
static uint64_t take(sink_t *sink, printed_t *arguments, bool is_wide) {
  sink->taken++;
  if (!(arguments->left & AS_VPRINTF))
    return next_printed(arguments);
  arguments->left += is_wide ? arguments->left % 2 : 0;
  const int32_t *words = (const int32_t *)arguments->next + (arguments->left & ~AS_VPRINTF);
  arguments->left += 1U + is_wide;
  return is_wide ? (uint64_t)words[1] << 32 | (uint32_t)words[0] : (uint64_t)words[0];
}

static uint64_t put_number(sink_t *sink, printed_t *arguments, bool is_wide) {
  uint64_t number = take(sink, arguments, is_wide);
#pragma nounroll
  for (int shift = 0; shift < 64; shift += 8)
    put_byte(sink, (char)(number >> shift));
  return number;
}

/* `at` follows a '%'. Gives what follows the conversion. */
static const char *put_conversion(sink_t *sink, const char *at, printed_t *arguments) {
  /* With a precision, a string need not end in NUL. A negative one is as good as none. */
  uint32_t precision = UINT32_MAX;
  bool after_point = false, is_long = false;
  for (; is_one_of(*at, "-+ #'0123456789.*hlLqjzt"); at++) {
    is_long |= is_one_of(*at, "lLqjzt");
    if (*at == '.') {
      after_point = true;
      precision = 0;
    } else if (*at == '*') {
      uint32_t given = (uint32_t)put_number(sink, arguments, false);
      precision = after_point ? given : precision;
    } else if (after_point && *at >= '0' && *at <= '9') {
      precision = precision * 10 + (uint32_t)(*at - '0');
    }
  }
  if (*at == 's') {
    const char *text = (const char *)take(sink, arguments, true);
    put_text(sink, text ? text : "(null)", precision);
  } else if (is_one_of(*at, "diouxXbBcpnaAeEfFgG")) {
    put_number(sink, arguments, *at != 'c' && (is_long || !is_one_of(*at, "diouxXbB")));
  }
  return *at ? at + 1 : at;
}

typedef struct {
  uint64_t size;
  uint32_t arguments;
} packed_t;

/* Writes the message of kernel_abi.h as far as it fits, and describes the whole of it. */
static OUT_OF_LINE packed_t pack(char *bytes, uint64_t start, uint64_t capacity, const char *format,
                                 const uint64_t *values, uint32_t count) {
  sink_t sink = {bytes, capacity, 0, start, 0};
  printed_t arguments = {values, count};
  put_text(&sink, format, UINT32_MAX);
  while (*format)
    format = *format == '%' ? put_conversion(&sink, format + 1, &arguments) : format + 1;
  return (packed_t){sink.size, sink.taken};
}

/* ---- Halts ---- */

static void copy_end_of_name(char *to, const char *name) {
  uint32_t length = 0;
  while (name[length])
    length++;
  sink_t sink = {to, HALT_FILE_BYTES, 0, 0, 0};
  put_text(&sink, name + (length < HALT_FILE_BYTES ? 0 : length - (HALT_FILE_BYTES - 1)),
           HALT_FILE_BYTES - 1);
}

static OUT_OF_LINE void chg_shim_fill_mailbox(launch_control_t *control, launch_mailbox_t *mailbox,
                                              uint64_t kernel, int32_t launch_line,
                                              int32_t launch_file, const char *file,
                                              int32_t file_index, int32_t line, int64_t code,
                                              const char *format, const uint64_t *values,
                                              uint32_t count) {
  if (__atomic_exchange_n(&control->halt_claimed, 1, __ATOMIC_RELAXED))
    return;
  mailbox->kernel = kernel;
  mailbox->launch_line = launch_line;
  mailbox->launch_file = launch_file;
  mailbox->halt_code = code;
  mailbox->line = line;
  mailbox->file_index = file_index;
  copy_end_of_name(mailbox->file, file ? file : "");
  uint64_t size =
      format ? pack(mailbox->message, 0, HALT_MESSAGE_BYTES, format, values, count).size : 0;
  mailbox->message_size = size < HALT_MESSAGE_BYTES ? (uint32_t)size : HALT_MESSAGE_BYTES;
  __atomic_store_n(&mailbox->halted, 1, __ATOMIC_RELEASE);
}

static void report_halt(const char *file, int32_t file_index, int32_t line, int64_t code,
                        const char *format, const uint64_t *values, uint32_t count) {
  const launch_state_t *state = chg_shim_state();
  chg_shim_fill_mailbox(state->control, state->mailbox, state->kernel, state->launch_line,
                        state->launch_file, file, file_index, line, code, format, values, count);
}

/* Stands for chpl_gpu_halt_at. */
__attribute__((noreturn)) void chg_shim_halt_at(const char *file, int32_t line, int64_t code,
                                                const char *format, const uint64_t *values,
                                                uint32_t count) {
  report_halt(file, 0, line, code, format, values, count);
  chg_shim_stop();
}

void chpl_gpu_halt(int32_t ln, int32_t fn) {
  report_halt(NULL, fn, ln, 0, NULL, NULL, 0);
}

/* These two stand for a store to chpl_haltFlag and a read of it. */
void chg_shim_set_halt_flag(uint32_t value) {
  if (value)
    chpl_gpu_halt(0, 0);
}

uint32_t chg_shim_halt_flag(void) {
  return __atomic_load_n(&chg_shim_state()->control->halt_claimed, __ATOMIC_RELAXED);
}

void chg_shim_libc_abort(void) {
  chg_shim_halt_at(NULL, 0, 0, "abort() was called", NULL, 0);
}

void chg_shim_libc___cxa_pure_virtual(void) {
  chg_shim_halt_at(NULL, 0, 0, "a pure virtual function was called", NULL, 0);
}

/* ---- Printing ---- */

/* Waits until the host has read enough for the buffer to hold the cursor's bytes up to `end`. It
 * gives up once the host has read nothing for 2^35 ticks, some 15 to 35 s, or once any record was
 * dropped, since the host cannot read past the gap that this leaves. */
static bool await_room(launch_mailbox_t *mailbox, uint64_t end) {
  uint64_t seen = 0, waited = 0;
  for (unsigned last = chpl_gpu_clock(0, 0), now; waited < UINT64_C(1) << 35; last = now) {
    uint64_t consumed = __atomic_load_n(&mailbox->print_consumed, __ATOMIC_ACQUIRE);
    if (end <= consumed + PRINT_BUFFER_BYTES)
      return true;
    if (__atomic_load_n(&mailbox->print_dropped, __ATOMIC_RELAXED))
      return false;
    if (!__atomic_load_n(&mailbox->print_blocked, __ATOMIC_RELAXED))
      __atomic_store_n(&mailbox->print_blocked, 1, __ATOMIC_RELAXED);
    now = chpl_gpu_clock(0, 0);
    /* Some clocks have only 20 bits, so a step counts for no more than that. */
    waited = consumed == seen ? waited + ((now - last) & ((1U << 20) - 1)) + 1 : 0;
    seen = consumed;
  }
  return false;
}

/* A kernel that reaches this has KERNEL_PRINTS. Text that is lost fails the launch. */
OUT_OF_LINE uint32_t chg_shim_append_record(launch_control_t *control, launch_mailbox_t *mailbox,
                                            uint64_t kernel, int32_t launch_line,
                                            int32_t launch_file, char *buffer, const char *format,
                                            const uint64_t *values, uint32_t count) {
  packed_t message = pack(NULL, 0, 0, format, values, count);
  uint64_t room = (sizeof(print_record_t) + message.size + 7) & ~UINT64_C(7);
  uint64_t offset = __atomic_fetch_add(&control->print_cursor, room, __ATOMIC_RELAXED);
  if (offset + room > PRINT_BUFFER_BYTES &&
      (room > PRINT_BUFFER_BYTES || !await_room(mailbox, offset + room))) {
    __atomic_store_n(&mailbox->print_dropped, 1, __ATOMIC_RELAXED);
    chg_shim_fill_mailbox(control, mailbox, kernel, launch_line, launch_file, NULL, 0, 0, 0,
                          "printf found no room: one call passed 8 MiB, or stdout has stalled",
                          NULL, 0);
    return 0;
  }
  print_record_t *record = (print_record_t *)(buffer + offset % PRINT_BUFFER_BYTES);
  pack(buffer, offset + sizeof *record, message.size, format, values, count);
  __atomic_store_n(&record->size, message.size, __ATOMIC_RELEASE);
  return message.arguments;
}

uint32_t chg_shim_print(const char *format, const uint64_t *values, uint32_t count) {
  const launch_state_t *state = chg_shim_state();
  return chg_shim_append_record(state->control, state->mailbox, state->kernel, state->launch_line,
                                state->launch_file, state->print_buffer, format, values, count);
}

/* Stands for printf. */
int chg_shim_printf(const char *format, const uint64_t *values, uint32_t count) {
  chg_shim_print(format, values, count);
  return 0;
}

#define PRINT(format, ...)                                                                         \
  chg_shim_printf(format, (const uint64_t[]){__VA_ARGS__},                                         \
                  sizeof(const uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))
#define BITS(pointer) ((uint64_t)(pointer))

int chg_shim_libc_puts(const char *text) {
  return PRINT("%s\n", BITS(text));
}

int chg_shim_libc_putchar(int c) {
  PRINT("%c", (unsigned char)c);
  return (unsigned char)c;
}

void chpl_gpu_write(const char *text) {
  PRINT("%s", BITS(text));
}

void chpl_gpu_printTimeDelta(const char *label, unsigned start, unsigned end) {
  PRINT("%s%u\n", BITS(label), end - start);
}

void chpl_gpu_printf0(const char *text) {
  chpl_gpu_write(text);
}

void chpl_gpu_printf1(const char *format, void *a) {
  PRINT(format, BITS(a));
}

void chpl_gpu_printf2(const char *format, void *a, void *b) {
  PRINT(format, BITS(a), BITS(b));
}

void chpl_gpu_printf3(const char *format, void *a, void *b, void *c) {
  PRINT(format, BITS(a), BITS(b), BITS(c));
}

void chpl_gpu_printf4(const char *format, void *a, void *b, void *c, void *d) {
  PRINT(format, BITS(a), BITS(b), BITS(c), BITS(d));
}

void chpl_gpu_printf5(const char *format, void *a, void *b, void *c, void *d, void *e) {
  PRINT(format, BITS(a), BITS(b), BITS(c), BITS(d), BITS(e));
}

void chpl_gpu_printf6(const char *format, void *a, void *b, void *c, void *d, void *e, void *f) {
  PRINT(format, BITS(a), BITS(b), BITS(c), BITS(d), BITS(e), BITS(f));
}

void chpl_gpu_printf7(const char *format, void *a, void *b, void *c, void *d, void *e, void *f,
                      void *g) {
  PRINT(format, BITS(a), BITS(b), BITS(c), BITS(d), BITS(e), BITS(f), BITS(g));
}

void chpl_gpu_printf8(const char *format, void *a, void *b, void *c, void *d, void *e, void *f,
                      void *g, void *h) {
  PRINT(format, BITS(a), BITS(b), BITS(c), BITS(d), BITS(e), BITS(f), BITS(g), BITS(h));
}
