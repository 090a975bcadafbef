/* Keeps a helper that runs for long out of the program's way, and ends it with the program.
 *
 * The process that the runtime started exits at once, so that a program which waits for all its
 * children does not wait for ever. Its child is a supervisor, and the supervisor's child works. */
#include "compiler/jit/jit.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The end of a pipe of the program's, kept open here, would keep its reader waiting. NVIDIA's
 * sanitizer and profiler have files in each process, without which a fork ends it. They guard those
 * by replacing `close`, so close_range must not be used. */
static void close_inherited_files(void) {
  DIR *files = opendir("/proc/self/fd");
  if (!files) {
    for (long file = sysconf(_SC_OPEN_MAX); --file > STDERR_FILENO;)
      close((int)file);
    return;
  }
  for (const struct dirent *entry; (entry = readdir(files));) {
    long file = strtol(entry->d_name, NULL, 10);
    if (file > STDERR_FILENO && file != dirfd(files))
      close((int)file);
  }
  closedir(files);
}

static pid_t fork_or_die(void) {
  pid_t child = fork();
  if (child < 0)
    chg_die("cannot start a process: %s", strerror(errno));
  return child;
}

/* The socket alone does not tell of the program's end, since a forked child may hold it too.
 * `lifeline` hangs up when the worker ends. */
__attribute__((noreturn)) static void supervise(pid_t program, pid_t worker, int lifeline) {
  enum { LOOK_EVERY_MS = 1000 }; /* on a kernel that has no files for processes */
  int process = (int)syscall(SYS_pidfd_open, program, 0), status;
  struct pollfd watched[] = {{lifeline, 0, 0}, {STDIN_FILENO, 0, 0}, {process, POLLIN, 0}};
  while ((kill(program, 0) == 0 || errno != ESRCH) &&
         poll(watched, COUNT_OF(watched), process < 0 ? LOOK_EVERY_MS : -1) <= 0)
    continue;
  if (!watched->revents)
    kill(worker, SIGKILL);
  if (waitpid(worker, &status, 0) == worker && WIFSIGNALED(status))
    fprintf(stderr, "chpl-gpu-jit ended with: %s\n", strsignal(WTERMSIG(status)));
  kill(0, SIGKILL); /* this group, with any tool that the worker has started */
  _exit(1);
}

void chg_detach(void) {
  struct ucred program;
  if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &program, &(socklen_t){sizeof program}))
    chg_die("standard input must be the runtime's socket: %s", strerror(errno));
  close_inherited_files();
  if (fork_or_die())
    _exit(0);
  int lifeline[2];
  if (setsid() < 0 || chdir("/") != 0 || pipe2(lifeline, O_CLOEXEC) != 0)
    chg_die("cannot leave the program's session: %s", strerror(errno));
  pid_t supervisor = getpid(), worker = fork_or_die();
  close(lifeline[worker != 0]);
  if (worker)
    supervise(program.pid, worker, lifeline[0]);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != supervisor)
    _exit(1);
}
