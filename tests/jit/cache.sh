#!/bin/bash
# The disk cache: shared by many processes, damaged, read-only, private and bounded.
# shellcheck source=tests/jit/common.sh
. "${top_srcdir:?}/tests/jit/common.sh"
move_library
script "echo >>'$scratch/runs'; exec '$helper' \"\$@\""
multiplier three.ll 3
multiplier four.ll 4

# compiles COUNT TEXT FILE: the program is right, and has started the helper so many times.
compiles() {
  : >runs
  prints "$2" moved plain "$3"
  (($(wc -l <runs) == $1)) || fail "$3 was compiled $(wc -l <runs) times, at line ${BASH_LINENO[0]}"
}

children=()
for i in {1..16}; do
  moved plain three.ll >"out$i" 2>&1 &
  children+=($!)
done
for child in "${children[@]}"; do wait "$child" || fail "$(cat out*)"; done
[[ $(cat out* | uniq -c) == *' 16 297' ]] || fail "sixteen at once: $(cat out*)"
entries=(Cache/*)
entry=${entries[0]}
((${#entries[@]} == 1)) || fail "the cache holds ${entries[*]}"
[[ $(stat -c %a Cache "$entry" | xargs) == '700 600' ]] || fail "others can read the cache"
compiles 0 297 three.ll

cp "$entry" whole
for size in 0 100 $(($(stat -c %s whole) - 1)); do
  truncate -s "$size" "$entry"
  compiles 1 297 three.ll
done
printf damage | dd of="$entry" bs=1 seek=1000 conv=notrunc status=none
compiles 1 297 three.ll
chmod g+w "$entry"
compiles 1 297 three.ll
cmp whole "$entry"

# Other IR has another key, and an entry is of no use under another's name.
compiles 1 396 four.ll
for other in Cache/*; do cp whole "$other"; done
compiles 1 396 four.ll

# The least recently used go first, and nothing that is not an entry.
old=Cache/$(printf %064d 0).chplgpu
truncate -s 1G "$old" Cache/notes
touch -d '2 days ago' "$old" Cache/notes
touch -d '3 days ago' "$entry"
compiles 0 297 three.ll
multiplier five.ll 5
compiles 1 495 five.ll
[[ ! -e $old && -e $entry && -e Cache/notes ]] || fail "after trimming: $(ls Cache)"

# Root may write to a read-only folder, but not below a file.
mkdir -m 500 sealed
CHPL_GPU_CACHE_DIR=sealed compiles 1 297 three.ll
CHPL_GPU_CACHE_DIR=whole/below compiles 1 297 three.ll
chmod 700 sealed
CHPL_GPU_CACHE_DIR=' Off ' compiles 1 297 three.ll
[[ ! -e Off && ! -e off ]] || fail "off was taken for a folder"

long="Long Name/$(printf 'Part%.0s' {1..50})"
CHPL_GPU_CACHE_DIR=" $long"$'\r' compiles 1 297 three.ll
CHPL_GPU_CACHE_DIR='' XDG_CACHE_HOME='' HOME=$scratch/home compiles 1 297 three.ll
CHPL_GPU_CACHE_DIR='' XDG_CACHE_HOME=$scratch/xdg compiles 1 297 three.ll
for folder in "$long" home/.cache/chpl-gpu xdg/chpl-gpu; do cmp whole "$folder/${entry##*/}"; done

# A warm cache needs no compiler, and the library no LLVM.
script 'exit 9'
prints 297 moved plain three.ll
readelf -d tree/deep/lib/libchplgpu.so >needed
lacks needed LLVM
