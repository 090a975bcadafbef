#include "runtime/diag/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/core/error.h"

static const char ending[] = "\n]}\n";

/* run.json becomes run.3.json. */
static void add_number(char path[PATH_MAX], int number) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *dot = strrchr(name, '.');
  int stem = (int)(dot && dot != name ? (size_t)(dot - path) : strlen(path));
  char numbered[PATH_MAX];
  (void)snprintf(numbered, sizeof numbered, "%.*s.%d%s", stem, path, number, path + stem);
  memcpy(path, numbered, sizeof numbered);
}

static int open_uncut(const char *path) {
  return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
}

/* A child, or a rank that does not know it is one, may have been given the same name. */
static int open_alone(char path[PATH_MAX]) {
  int descriptor = open_uncut(path);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
    return descriptor;
  close(descriptor);
  add_number(path, getpid());
  chg_warn("another process is writing the file of CHPL_GPU_TRACE, so this one writes %s", path);
  return open_uncut(path);
}

/* Such as /dev/stdout, which the shell may have sent to a file. -1 for any other. */
static int standard_stream_of(const struct stat *file) {
  struct stat found;
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
    if (fstat(stream, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino)
      return stream;
  return -1;
}

status_t chg_trace_file_open(const char *path, int rank, trace_file_t *file) {
  char name[PATH_MAX];
  (void)snprintf(name, sizeof name, "%s", path);
  struct stat found;
  bool exists = stat(name, &found) == 0, is_regular = exists && S_ISREG(found.st_mode);
  int stream = is_regular ? standard_stream_of(&found) : -1;
  bool is_plain = !exists || (is_regular && stream < 0);
  if (is_plain && rank >= 0)
    add_number(name, rank);
  int descriptor = is_plain     ? open_alone(name)
                   : stream < 0 ? open_uncut(name)
                                : fcntl(stream, F_DUPFD_CLOEXEC, 0);
  if (descriptor >= 0 && (!is_plain || ftruncate(descriptor, 0) == 0)) {
    *file = (trace_file_t){.descriptor = descriptor, .can_seek = is_plain};
    return CHPL_GPU_OK;
  }
  chg_fail(CHPL_GPU_ERR_INVALID, "CHPL_GPU_TRACE names '%.1000s', which cannot be written: %m",
           name);
  if (descriptor >= 0)
    close(descriptor);
  return CHPL_GPU_ERR_INVALID;
}

static bool write_all(const trace_file_t *file, uint64_t offset, const char *text, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written =
        file->can_seek ? pwrite(file->descriptor, text + done, size - done, (off_t)(offset + done))
                       : write(file->descriptor, text + done, size - done);
    if (written < 0 && errno != EINTR)
      return false;
    done += (size_t)MAX(written, 0);
  }
  return true;
}

/* A pipe without a reader, or a limit on files, sends a signal that would end the program. */
static bool write_at(const trace_file_t *file, uint64_t offset, const char *text, size_t size) {
  sigset_t signals, old;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &old);
  bool worked = write_all(file, offset, text, size);
  int reason = errno;
  if (!worked && (reason == EPIPE || reason == EFBIG))
    sigtimedwait(&signals, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  errno = reason;
  return worked;
}

static bool write_ending(const trace_file_t *file, uint64_t offset) {
  return write_at(file, offset, ending, strlen(ending));
}

bool chg_trace_file_append(trace_file_t *file, const char *text, size_t size) {
  if (write_at(file, file->size, text, size) &&
      (!file->can_seek || write_ending(file, file->size + size))) {
    file->size += size;
    return true;
  }
  int reason = errno;
  if (file->can_seek && ftruncate(file->descriptor, (off_t)file->size) == 0 && file->size)
    write_ending(file, file->size);
  errno = reason;
  return false;
}

void chg_trace_file_close(trace_file_t *file) {
  if (!file->can_seek)
    write_ending(file, file->size);
  close(file->descriptor);
}
