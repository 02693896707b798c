#!/usr/bin/env bash
# usage: instruction_sets_test.sh NM NAMESPACE OBJECT
# Code compiled for a wide instruction set must export nothing that another width could also define: the
# linker keeps one copy, and a processor without those instructions would crash on it.
set -euo pipefail
symbols=$("$1" --demangle --defined-only --extern-only "$3" | grep -E '^[0-9a-f]+ [TW] ')
grep -q "work_$2" <<<"$symbols"
# nm leaves a name mangled if it cannot read it.
if grep -v -E "kernels(::|[0-9])(work_)?$2|xsimd::(fma3<xsimd::)?$2" <<<"$symbols"; then
  echo "The symbols above are not particular to $2." >&2
  exit 1
fi
