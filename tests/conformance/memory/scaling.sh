#!/bin/bash
# Ten times the blocks, ranges, views or tasks take about ten times the instructions and memory.
# shellcheck source=tests/cc/common.sh
. "${top_srcdir:?}/tests/cc/common.sh"
command -v valgrind >/dev/null || skip "scaling: needs valgrind (package valgrind)"
[[ -z ${SANITIZERS-} ]] || skip "scaling: Valgrind cannot run a sanitizer's program"

counted=(alloc 'mem_*' 'hostmem_*' map unmap event_synchronize)
status=0

# measure POOL [JOBS]: the margin over ten is for the depth of a tree.
measure() {
  rm -f counts*
  CHPL_GPU_POOL=$1 valgrind -q --tool=callgrind --callgrind-out-file=counts \
    --px-default=allregs-at-mem-access --px-file-backed=allregs-at-mem-access \
    "${counted[@]/#/--toggle-collect=chpl_gpu_}" --dump-after=end_of_job \
    "$top_builddir/tests/conformance/memory/scaling" "${@:2}" >printed
  local part=0 name bytes
  while read -r name bytes; do
    part=$((part + 1))
    echo "$name $bytes $(sed -n 's/^summary: //p' "counts.$part")"
  done <printed | paste -d ' ' - - | awk -v pool="$1" '{
    bad = !($3 < $6 && $6 <= 15 * $3 && $5 <= 15 * $2)
    printf "%s: %s, pool %s: %s then %s instructions, %s then %s bytes\n",
      bad ? "FAIL" : "ok", $1, pool, $3, $6, $2, $5
    failed += bad
  } END { exit failed || !NR }' || status=1
}

measure on
measure off 5 # only the jobs on blocks
exit $status
