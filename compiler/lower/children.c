/* Child processes: other programs, and work of our own that may end its process. */
#include "compiler/lower/support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Numbered above those that the tool gets, so that handing one over cannot close another. */
static int moved_up(int low) {
  int file = low < 0 ? low : fcntl(low, F_DUPFD_CLOEXEC, 5);
  if (file < 0)
    chg_die("cannot make a file in memory: %s", strerror(errno));
  close(low);
  return file;
}

static int memory_file(bytes_t contents) {
  int file = moved_up(memfd_create("chpl-gpu", MFD_CLOEXEC));
  if (!chg_write_all(file, contents) || lseek(file, 0, SEEK_SET) != 0)
    chg_die("cannot write a file in memory: %s", strerror(errno));
  return file;
}

static void collect(int file, bytes_t *bytes) {
  if (bytes && (lseek(file, 0, SEEK_SET) != 0 || !chg_read_all(file, bytes)))
    chg_die("cannot read a file in memory: %s", strerror(errno));
  close(file);
}

/* If whoever started us ignores the signal, we would never learn how a child ended. */
static void expect_child(void) {
  signal(SIGCHLD, SIG_DFL);
}

static bool ends_well(pid_t child, const char *name, lower_error_t *error) {
  int status;
  if (waitpid(child, &status, 0) < 0)
    return chg_refuse(error, "cannot wait for %s: %s", name, strerror(errno));
  /* That is how the system ends a process for want of memory. No target may be left out for it. */
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    if (chg_last_words) /* this is a copy, whose other ends are only a target's failure */
      (void)raise(SIGKILL);
    chg_die("%s was killed", name);
  }
  if (WIFSIGNALED(status))
    return chg_refuse(error, "%s ended with: %s", name, strsignal(WTERMSIG(status)));
  return status == 0 || chg_refuse(error, "%s failed", name);
}

bool chg_run_tool(const char *const *arguments, bytes_t input, bytes_t *output,
                  bytes_t more_outputs[2], lower_error_t *error) {
  int in = memory_file(input), out = memory_file((bytes_t){0});
  /* The second output is a pipe, since a failing clang complains that it cannot remove a file. */
  int ends[] = {-1, -1};
  (void)!pipe2(ends, O_CLOEXEC);
  int second = moved_up(ends[0]), more[] = {moved_up(ends[1]), memory_file((bytes_t){0})};
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) ||
      posix_spawn_file_actions_adddup2(&actions, in, 0) ||
      posix_spawn_file_actions_adddup2(&actions, out, 1) ||
      posix_spawn_file_actions_adddup2(&actions, more[0], 3) ||
      posix_spawn_file_actions_adddup2(&actions, more[1], 4))
    chg_die("out of memory");
  expect_child();
  pid_t child;
  int failure =
      posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(more[0]);
  bytes_t piped;
  if (!chg_read_all(second, &piped))
    chg_die("cannot read from %s: %s", arguments[0], strerror(errno));
  close(second);
  bool succeeded = failure ? chg_refuse(error, "cannot run %s: %s", arguments[0], strerror(failure))
                           : ends_well(child, arguments[0], error);
  close(in);
  collect(out, succeeded ? output : NULL);
  collect(more[1], succeeded && more_outputs ? &more_outputs[1] : NULL);
  if (succeeded && more_outputs)
    more_outputs[0] = piped;
  else
    free(piped.data);
  return succeeded;
}

child_t chg_start_apart(const char *name, bytes_t (*work)(void *), void *argument) {
  child_t child = {.name = name,
                   .output = memory_file((bytes_t){0}),
                   .messages = memory_file((bytes_t){0}),
                   .last_words = mmap(NULL, sizeof(lower_error_t), PROT_READ | PROT_WRITE,
                                      MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
  expect_child();
  pid_t parent = getpid();
  child.id = child.last_words == MAP_FAILED ? -1 : fork();
  if (child.id < 0)
    chg_die("cannot start %s: %s", name, strerror(errno));
  if (child.id > 0)
    return child;
  chg_last_words = child.last_words;
  prctl(PR_SET_PDEATHSIG, SIGKILL); /* the parent may fail without waiting */
  if (getppid() != parent)
    _exit(1);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* a crash may be only a warning */
  if (dup2(child.messages, STDERR_FILENO) < 0 || !chg_write_all(child.output, work(argument)))
    chg_die("cannot write a file in memory: %s", strerror(errno));
  _exit(0);
}

bool chg_finish_apart(const child_t *child, bytes_t *output, lower_error_t *error) {
  bool succeeded = ends_well(child->id, child->name, error);
  if (child->last_words->text[0])
    *error = *child->last_words;
  munmap(child->last_words, sizeof(lower_error_t));
  bytes_t messages;
  collect(child->messages, &messages);
  fwrite(messages.data, 1, messages.size, stderr);
  free(messages.data);
  collect(child->output, succeeded ? output : NULL);
  return succeeded;
}
