/* All that passes between the two processes is in files, so neither ever waits for the other, and
 * no signal of a pipe or a child is needed. */
#include "runtime/jit/process.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/core/error.h"
#include "runtime/jit/built.h"

static const char installed_program[] = CHG_JIT_FOLDER "/" JIT_PROGRAM;

/* False in a program that has the static library. */
static bool find_library_folder(char folder[PATH_MAX]) {
  Dl_info symbol;
  struct link_map *library;
  return dladdr1(installed_program, &symbol, (void **)&library, RTLD_DL_LINKMAP) &&
         library->l_name[0] && dlinfo(library, RTLD_DI_ORIGIN, folder) == 0;
}

/* Gives a path, or the bare name for a search of PATH. */
static const char *find_program(char path[PATH_MAX]) {
  /* The second is for a build folder and for the bundle. */
  static const char *const places[] = {CHG_LIBDIR_TO_JIT_FOLDER, ".."};
  char folder[PATH_MAX];
  struct stat home, program;
  if (find_library_folder(folder) && stat(folder, &home) == 0)
    for (size_t i = 0; i < COUNT_OF(places); i++)
      if (snprintf(path, PATH_MAX, "%s/%s/" JIT_PROGRAM, folder, places[i]) < PATH_MAX &&
          stat(path, &program) == 0 && program.st_uid == home.st_uid) /* not a stranger's in /tmp */
        return path;
  return access(installed_program, F_OK) == 0 ? installed_program : JIT_PROGRAM;
}

/* Numbered above the standard files, which the host program may have closed. */
static int memory_file(void) {
  int low = memfd_create(JIT_PROGRAM, MFD_CLOEXEC);
  if (low < 0 || low > STDERR_FILENO)
    return low;
  int file = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(low);
  return file;
}

static void close_if_open(int file) {
  if (file >= 0)
    close(file);
}

/* The child must not inherit ignored or blocked signals: it waits for tools of its own. */
static int spawn_with(const posix_spawn_file_actions_t *files, const char *const *command,
                      pid_t *id) {
  posix_spawnattr_t attributes;
  int failure = posix_spawnattr_init(&attributes);
  if (failure)
    return failure;
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  failure = posix_spawnp(id, command[0], files, &attributes, (char *const *)command, environ);
  posix_spawnattr_destroy(&attributes);
  return failure;
}

/* Gives 0, or the cause as an errno. */
static int spawn(const char *const *command, int input, jit_process_t *process) {
  posix_spawn_file_actions_t files;
  int failure = posix_spawn_file_actions_init(&files);
  if (failure)
    return failure;
  const int standard[] = {input, process->output, process->log};
  for (int i = 0; i <= STDERR_FILENO && !failure; i++)
    failure = posix_spawn_file_actions_adddup2(&files, standard[i], i);
  if (!failure)
    failure = spawn_with(&files, command, &process->id);
  posix_spawn_file_actions_destroy(&files);
  return failure;
}

status_t chg_jit_process_start(const code_t *ir, const char *target, jit_process_t *process) {
  char path[PATH_MAX];
  const char *command[] = {find_program(path), target, NULL};
  int input = memory_file();
  *process = (jit_process_t){.output = memory_file(), .log = memory_file()};
  bool ready = input >= 0 && process->output >= 0 && process->log >= 0 &&
               chg_file_write(input, ir->bytes, ir->size) && lseek(input, 0, SEEK_SET) == 0;
  int failure = ready ? spawn(command, input, process) : errno;
  close_if_open(input);
  if (!failure)
    return CHPL_GPU_OK;
  process->id = 0;
  chg_jit_process_release(process);
  if (failure == ENOENT && !strchr(command[0], '/'))
    FAIL(CHPL_GPU_ERR_BAD_IMAGE,
         "cannot compile the image's IR for %s: cannot run " JIT_PROGRAM
         ", which is not with the library, in " CHG_JIT_FOLDER " or on PATH",
         target);
  return chg_fail(failure == ENOMEM ? CHPL_GPU_ERR_OUT_OF_MEMORY : CHPL_GPU_ERR_BAD_IMAGE,
                  "cannot compile the image's IR for %s: cannot run %s: %s", target, command[0],
                  strerror(failure));
}

/* waitpid fails once the child has ended, if the host program ignores SIGCHLD or reaps it. */
bool chg_jit_process_has_ended(jit_process_t *process) {
  if (process->id && waitpid(process->id, &process->status, WNOHANG) != 0)
    process->id = 0;
  return !process->id;
}

bool chg_jit_process_output(const jit_process_t *process, blob_t *output) {
  off_t size = lseek(process->output, 0, SEEK_END);
  return chg_file_read(process->output, (size_t)MAX(size, 0), output);
}

void chg_jit_process_explain(const jit_process_t *process, char *text, size_t size) {
  enum { ROOM_FOR_ENDING = 80 };
  ssize_t got = pread(process->log, text, size - ROOM_FOR_ENDING, 0);
  size_t length = (size_t)MAX(got, 0);
  while (length && isspace((unsigned char)text[length - 1]))
    length--;
  text[length] = '\0';
  if (WIFSIGNALED(process->status))
    chg_append(text, size, "\n", JIT_PROGRAM " ended with: %s",
               strsignal(WTERMSIG(process->status)));
  else if (!length)
    chg_append(text, size, "", JIT_PROGRAM " ended with neither code nor a message");
}

void chg_jit_process_release(jit_process_t *process) {
  if (!chg_jit_process_has_ended(process)) {
    kill(process->id, SIGKILL);
    while (waitpid(process->id, NULL, 0) < 0 && errno == EINTR)
      continue;
  }
  close_if_open(process->output);
  close_if_open(process->log);
}
