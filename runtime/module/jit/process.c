/* Requests, replies and messages lie in files in memory, and a socket carries one byte to announce
 * each. So neither process ever blocks on the other, and no signal of a pipe or a child is needed.
 * The helper ends itself when the socket closes: see compiler/jit/detach.c. */
#include "runtime/module/jit/process.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/formats/linking.h"
#include "runtime/module/jit/built.h"

struct jit_process {
  pid_t starter;                 /* the child that starts the helper and exits; 0 once it has */
  int status;                    /* the starter's; 0 if the host program took it first */
  held_file_t socket, data, log; /* the helper's three standard files */
  bool is_reused, has_replied;
};

/* Tasks that compile at once have a helper each. This many are kept afterwards. */
static _Atomic(jit_process_t *) idle[4];

static const char installed_program[] = CHG_JIT_FOLDER "/" JIT_PROGRAM;

/* Empty in a program that has the static library. */
static char folder[PATH_MAX];

/* Asking takes the dynamic loader's lock, which no holder of the images' lock may wait for. */
__attribute__((constructor)) static void find_library_folder(void) {
  Dl_info symbol;
  struct link_map *library;
  if (dladdr1(installed_program, &symbol, (void **)&library, RTLD_DL_LINKMAP) && library->l_name[0])
    dlinfo(library, RTLD_DI_ORIGIN, folder);
}

/* Gives a path, or the bare name for a search of PATH. */
static const char *find_program(char path[PATH_MAX]) {
  /* The parent folder is for a build folder and for the bundle. */
  static const char *const places[] = {CHG_LIBDIR_TO_JIT_FOLDER, ".."};
  struct stat home, program;
  if (stat(folder, &home) == 0)
    for (size_t i = 0; i < COUNT_OF(places); i++)
      if (snprintf(path, PATH_MAX, "%s/%s/" JIT_PROGRAM, folder, places[i]) < PATH_MAX &&
          stat(path, &program) == 0 && program.st_uid == home.st_uid) /* not a stranger's in /tmp */
        return path;
  return access(installed_program, F_OK) == 0 ? installed_program : JIT_PROGRAM;
}

static bool make_memory_file(held_file_t *file) {
  return chg_file_hold(memfd_create(JIT_PROGRAM, MFD_CLOEXEC), file);
}

/* Gives 0, or the cause as an errno. The child must not inherit ignored or blocked signals, since
 * it waits for tools of its own, and a terminal's Ctrl-C is for the program alone. */
static int spawn(const char *const *command, int input, jit_process_t *process) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t files;
  posix_spawnattr_init(&attributes); /* In glibc these two only clear memory, and cannot fail. */
  posix_spawn_file_actions_init(&files);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  const int standard[] = {input, process->data.descriptor, process->log.descriptor};
  int failure = 0;
  for (int i = 0; i <= STDERR_FILENO && !failure; i++)
    failure = posix_spawn_file_actions_adddup2(&files, standard[i], i);
  if (!failure)
    failure = posix_spawnp(&process->starter, command[0], &files, &attributes,
                           (char *const *)command, environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  return failure;
}

/* waitpid fails once the child has ended, if the host program ignores SIGCHLD or reaps it. */
static bool starter_has_ended(jit_process_t *process) {
  if (process->starter && waitpid(process->starter, &process->status, WNOHANG) != 0)
    process->starter = 0;
  return !process->starter;
}

/* A forked child may hold the socket too, so closing it would not be enough. */
static void end(jit_process_t *process) {
  if (!starter_has_ended(process)) {
    kill(process->starter, SIGKILL);
    while (waitpid(process->starter, NULL, 0) < 0 && errno == EINTR)
      continue;
  }
  if (chg_file_is_held(&process->socket))
    shutdown(process->socket.descriptor, SHUT_RDWR);
  chg_file_release(&process->socket);
  chg_file_release(&process->data);
  chg_file_release(&process->log);
  free(process);
}

static bool has_files(const jit_process_t *process) {
  return chg_file_is_held(&process->socket) && chg_file_is_held(&process->data) &&
         chg_file_is_held(&process->log);
}

static bool post(jit_process_t *process, blob_t request) {
  process->has_replied = false;
  return chg_file_write(process->data.descriptor, 0, request.bytes, request.size) &&
         send(process->socket.descriptor, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

/* Gives the helper's end of the socket in `far_end`. */
static bool make_files(jit_process_t *process, held_file_t *far_end) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return false;
  bool has_near_end = chg_file_hold(ends[0], &process->socket);
  return chg_file_hold(ends[1], far_end) && has_near_end && make_memory_file(&process->data) &&
         make_memory_file(&process->log);
}

static status_t start_new(blob_t request, jit_process_t **started) {
  char path[PATH_MAX];
  const char *command[] = {find_program(path), JIT_SERVE_OPTION, NULL};
  jit_process_t *process = malloc(sizeof *process);
  if (!process)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory to run " JIT_PROGRAM);
  held_file_t far_end = {.descriptor = -1};
  *process = (jit_process_t){.socket = far_end, .data = far_end, .log = far_end};
  bool ready = make_files(process, &far_end) && post(process, request);
  int failure = ready ? spawn(command, far_end.descriptor, process) : errno;
  chg_file_release(&far_end);
  if (!failure) {
    *started = process;
    return CHPL_GPU_OK;
  }
  process->starter = 0;
  end(process);
  if (failure == ENOENT && !strchr(command[0], '/'))
    FAIL(CHPL_GPU_ERR_BAD_IMAGE,
         "cannot run " JIT_PROGRAM ", which is not with the library, in " CHG_JIT_FOLDER
         " or on PATH");
  bool is_system_short = !ready || failure == EMFILE || failure == ENFILE || failure == EAGAIN;
  return chg_fail(failure == ENOMEM ? CHPL_GPU_ERR_OUT_OF_MEMORY
                  : is_system_short ? CHPL_GPU_ERR_DEVICE
                                    : CHPL_GPU_ERR_BAD_IMAGE,
                  "cannot run %s: %s", command[0], strerror(failure));
}

status_t chg_jit_process_start(blob_t request, bool may_reuse, jit_process_t **process) {
  for (size_t i = 0; may_reuse && i < COUNT_OF(idle); i++) {
    jit_process_t *kept = atomic_exchange(&idle[i], NULL);
    if (kept && has_files(kept) && post(kept, request)) {
      kept->is_reused = true;
      *process = kept;
      return CHPL_GPU_OK;
    }
    if (kept)
      end(kept);
  }
  return start_new(request, process);
}

jit_state_t chg_jit_process_poll(jit_process_t *process) {
  if (!chg_file_is_held(&process->socket))
    return JIT_LOST;
  ssize_t got = recv(process->socket.descriptor, &(char){0}, 1, MSG_DONTWAIT);
  if (got < 0 && (errno == EAGAIN || errno == EINTR))
    return JIT_BUSY;
  process->has_replied = got == 1;
  if (!starter_has_ended(process) && !process->has_replied)
    return JIT_BUSY; /* its status may tell what happened */
  return has_files(process) && (process->has_replied || !process->is_reused) ? JIT_ENDED : JIT_LOST;
}

int chg_jit_process_socket(const jit_process_t *process) {
  return process->socket.descriptor;
}

bool chg_jit_process_output(const jit_process_t *process, blob_t *output) {
  off_t size = process->has_replied ? lseek(process->data.descriptor, 0, SEEK_END) : 0;
  return chg_blob_read(process->data.descriptor, (size_t)MAX(size, 0), output);
}

void chg_jit_process_explain(const jit_process_t *process, char *text, size_t size) {
  enum { ROOM_FOR_ENDING = 80 };
  ssize_t got = pread(process->log.descriptor, text, size - ROOM_FOR_ENDING, 0);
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
  if (process->has_replied && has_files(process) && ftruncate(process->data.descriptor, 0) == 0)
    for (size_t i = 0; i < COUNT_OF(idle); i++)
      if (atomic_compare_exchange_strong(&idle[i], &(jit_process_t *){NULL}, process))
        return;
  end(process);
}

void chg_jit_process_end_idle(void) {
  for (size_t i = 0; i < COUNT_OF(idle); i++) {
    jit_process_t *kept = atomic_exchange(&idle[i], NULL);
    if (kept)
      end(kept);
  }
}
