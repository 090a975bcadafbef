/* Errors, memory and child processes. */
#include "util/lower/support.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

bool chg_refuse(lower_error_t *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->text, sizeof error->text, format, arguments);
  va_end(arguments);
  return false;
}

void chg_die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: error: ", program_invocation_short_name);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  _exit(1); /* LLVM may be half way through something, so its exit handlers must not run */
}

void *chg_allocated(void *block) {
  if (!block)
    chg_die("out of memory");
  return block;
}

void *chg_new_array(size_t count, size_t size) {
  return chg_allocated(calloc(count ? count : 1, size));
}

char *chg_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return chg_allocated(length < 0 ? NULL : text);
}

bool chg_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool chg_is_among(const char *word, const char *words) {
  while (*words) {
    size_t length = strcspn(words, " ");
    if (strncmp(word, words, length) == 0 && word[length] == '\0')
      return true;
    words += length + (words[length] == ' ');
  }
  return false;
}

bool chg_read_all(int descriptor, bytes_t *bytes) {
  char *data = NULL;
  size_t size = 0, capacity = 0;
  ssize_t got;
  do {
    if (size == capacity)
      data = chg_allocated(realloc(data, capacity = 2 * capacity + 65536));
    got = read(descriptor, data + size, capacity - size);
    size += got > 0 ? (size_t)got : 0;
  } while (got > 0);
  if (got < 0) {
    free(data);
    return false;
  }
  data[size] = '\0';
  *bytes = (bytes_t){data, size};
  return true;
}

bool chg_write_all(int descriptor, bytes_t bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t written = write(descriptor, (const char *)bytes.data + done, bytes.size - done);
    if (written < 0)
      return false;
    done += (size_t)written;
  }
  return true;
}

/* Numbered above those that the tool gets, so that handing one over cannot close another. */
static int memory_file(bytes_t contents) {
  int low = memfd_create("chpl-gpu", MFD_CLOEXEC);
  int file = low < 0 ? low : fcntl(low, F_DUPFD_CLOEXEC, 4);
  if (file < 0 || !chg_write_all(file, contents) || lseek(file, 0, SEEK_SET) != 0)
    chg_die("cannot make a file in memory: %s", strerror(errno));
  close(low);
  return file;
}

static void collect(int file, bytes_t *bytes) {
  if (bytes && (lseek(file, 0, SEEK_SET) != 0 || !chg_read_all(file, bytes)))
    chg_die("cannot read a file in memory: %s", strerror(errno));
  close(file);
}

bool chg_run_tool(const char *const *arguments, bytes_t input, bytes_t *output,
                  bytes_t *second_output, lower_error_t *error) {
  int in = memory_file(input), out = memory_file((bytes_t){0}), second = memory_file((bytes_t){0});
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) ||
      posix_spawn_file_actions_adddup2(&actions, in, 0) ||
      posix_spawn_file_actions_adddup2(&actions, out, 1) ||
      posix_spawn_file_actions_adddup2(&actions, second, 3))
    chg_die("out of memory");
  pid_t child;
  int status = 0;
  int failure =
      posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
  if (!failure && waitpid(child, &status, 0) < 0)
    failure = errno;
  posix_spawn_file_actions_destroy(&actions);

  bool succeeded = !failure && status == 0;
  close(in);
  collect(out, succeeded ? output : NULL);
  collect(second, succeeded ? second_output : NULL);
  if (failure)
    return chg_refuse(error, "cannot run %s: %s", arguments[0], strerror(failure));
  if (WIFSIGNALED(status))
    return chg_refuse(error, "%s ended with: %s", arguments[0], strsignal(WTERMSIG(status)));
  return succeeded || chg_refuse(error, "%s failed", arguments[0]);
}
