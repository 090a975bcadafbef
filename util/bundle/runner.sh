# shellcheck shell=bash
# What run-tests and run-bench share.

# Usage, in the bundle's top folder: choose_programs LIST ARGUMENT...
# Sets `programs` to those of the list that the arguments ask for, and prepares the environment.
choose_programs() {
  local list=$1 argument managed=false words=()
  shift
  for argument; do
    case $argument in
    --managed) managed=true ;;
    --help | -h) usage "$list" && exit ;;
    -*) usage "$list" >&2 && exit 2 ;;
    *) words+=(-e "$argument") ;;
    esac
  done
  mapfile -t programs < <(grep . "$list" | grep -F "${words[@]:-}")
  if ((${#programs[@]} == 0)); then
    echo "No program has such a name; --help lists them." >&2
    exit 2
  fi
  $managed || export CHPL_GPU_UNIFIED_BACKING=mapped
  export top_srcdir=$PWD top_builddir=$PWD
}

usage() {
  cat <<USAGE
Usage: ${0##*/} [--managed]${own_options-} [WORD...]
Runs the programs below, or those whose names hold one of the words. Unified memory is mapped host
memory unless --managed allows the driver's managed memory.

$(sed 's/^/  /' "$1")
USAGE
}
