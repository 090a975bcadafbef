#!/bin/sh
# Each example in the manual's section on checked mode gives the message that is shown there.
set -u

program=tests/conformance/checked/documented
export CHPL_GPU=cpu CHPL_GPU_CHECK=on CHPL_GPU_SYNC=on

number=1
while shown=$($program $number message); do
  given=$($program $number 2>&1 >/dev/null)
  status=$?
  if [ $status -ne 1 ] || [ "$given" != "$shown" ]; then
    printf 'FAIL: example %d exited with %d\n  shown: %s\n  given: %s\n' \
      $number $status "$shown" "$given" >&2
    exit 1
  fi
  echo "ok: $given"
  number=$((number + 1))
done
[ $number -gt 6 ]
