#!/bin/bash
# The header is clean C++, and a handler may throw.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/../../cc/common.sh"

read -ra compiler <<<"$CC"
echo 'int main() {}' >empty.cc
"${compiler[@]}" empty.cc -lstdc++ 2>log || skip "$CC cannot build C++: $(cat log)"

link program -std=c++11 -pedantic -Wall -Wextra -Wconversion -Werror \
  "$top_srcdir/tests/conformance/interplay/throwing.cc" -lstdc++
./program || fail 'an error did not arrive as an exception, or the runtime did not go on'
