#!/bin/bash
# Each tool's --version, --help and man page agree, and the pages format without a warning.
# shellcheck source=tests/cc/common.sh
. "${top_srcdir:?}/tests/cc/common.sh"
command -v groff >/dev/null || skip "man pages: needs groff (package groff-base)"
version=$(sed -n 's/^Version: //p' "$top_builddir/chpl-gpu.pc")

options_in() { grep -oE '(^|[ ,])--?[A-Za-z][-A-Za-z0-9]*' "$1" | tr -d ' ,' | sort -u; }

for name in chpl-gpu-cc chpl-gpu-info; do
  [[ $("$top_builddir/$name" --version) == "$name $version" ]] || fail "$name --version"
  "$top_builddir/$name" --help >help
  has help "^Usage: $name "
  ! "$top_builddir/$name" --help >/dev/full 2>log || fail "$name hides that it could not write"
  has log 'cannot write'

  groff -man -ww -Tascii -P-cbou -rHY=0 "$top_builddir/man/$name.1" >page 2>log
  [[ ! -s log ]] || fail "the page of $name has warnings: $(cat log)"
  has page "^chpl-gpu $version "

  # An option counts where it heads an entry, not where the text mentions it.
  grep -A1 '^\.TP' "$top_builddir/man/$name.1" | sed 's/\\-/-/g' >entries
  options_in help >offered
  has offered '^--version$'
  missing=$(options_in entries | comm -23 offered -)
  [[ -z $missing ]] || fail "the page of $name lacks: $missing"
done
