#!/bin/bash
# The helper stays between compilations, is replaced when it dies, and ends with the program.
# shellcheck source=tests/jit/common.sh
. "${top_srcdir:?}/tests/jit/common.sh"
export CHPL_GPU_CACHE_DIR=off LD_LIBRARY_PATH=$scratch/tree/deep/lib
for factor in 1 2 3; do multiplier "$factor.ll" "$factor"; done
sed 's/mul i64/mull i64/' 1.ll >invalid.ll
sed 's/chpl_gpu_global_id/llvm.amdgcn.s.memtime/' 1.ll >fatal.ll
move_library
ln -s "$helper" own-helper
script "echo >>'$scratch/starts'; exec '$scratch/own-helper' \"\$@\""

# Only this test's helpers have that name: a supervisor, which leads a session, and its worker.
# `gone` waits up to 10 s until there is none.
cat >helpers <<SCRIPT
#!/bin/sh
grep -lsa '^$scratch/own-helper.--serve' /proc/[0-9]*/cmdline | cut -d/ -f3
SCRIPT
cat >worker <<'SCRIPT'
#!/bin/sh
for id in $(./helpers); do [ "$(cut -d' ' -f6 "/proc/$id/stat")" = "$id" ] || echo "$id"; done
SCRIPT
cat >gone <<'SCRIPT'
#!/bin/sh
for _ in $(seq 200); do [ -n "$(./helpers)" ] || exit 0; sleep 0.05; done
exit 1
SCRIPT
chmod +x helpers worker gone

# starts COUNT REGEX WORD...
starts() {
  : >starts
  says "${@:2}"
  (($(wc -l <starts) == $1)) || fail "${*:3} started $(wc -l <starts) helpers, not $1"
  ./gone || fail "a helper outlived ${*:3}"
}

starts 1 '99 error: .*invalid IR.* 198 297' {1,2,3,invalid}.ll run:{1,invalid,2}.ll wait run:3.ll
starts 2 '99 198' 1.ll 2.ll run:1.ll restart sh:./gone run:2.ll
starts 3 '99 error: .*Cannot select.* 198' 1.ll 2.ll fatal.ll run:{1,fatal,2}.ll
# shellcheck disable=SC2016 # for the session's shell
for victims in '$(./worker)' '$(./helpers | grep -vx $(./worker))'; do
  starts 2 '99 198 297' {1,2,3}.ll run:1.ll "sh:kill -KILL $victims 2>/dev/null; ./gone" run:{2,3}.ll
done
says '99 198 297' {1,2,3}.ll together run:{1,2,3}.ll

# It holds none of the program's files or folders, and is outside the reach of a terminal's signals.
# shellcheck disable=SC2016
says 99 1.ll run:1.ll 'sh:for id in $(./helpers); do ls -l /proc/$id/fd /proc/$id/cwd; done >held' 9>mine
has held memfd
lacks held "$scratch"

# Neither the program's sudden death nor a child that it forked keeps the helper, even a stuck one.
# shellcheck disable=SC2016
("$session" 1.ll run:1.ll fork 'sh:kill -STOP $(./worker)' die >said || true) 2>/dev/null
has said '^99$'
./gone || fail "a helper outlived a program that was killed"
touch "done"

# NVIDIA's sanitizer and profiler put a library like this one into each process. It keeps a file of
# its own from `close`, and needs it at every fork.
cat >tracker.c <<'C'
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
static int own = -1;
int close(int file) { return file == own ? 0 : (int)syscall(SYS_close, file); }
static void report(void) { if (write(own, "", 1) != 1) _exit(0); }
__attribute__((constructor)) static void attach(void) { own = open("/dev/null", O_WRONLY); pthread_atfork(report, 0, 0); }
C
"$CLANG" -shared -fPIC tracker.c -o tracker.so
script "ASAN_OPTIONS=\$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD='$scratch/tracker.so' exec '$scratch/own-helper' \"\$@\""
says 99 1.ll run:1.ll
