#!/usr/bin/env bash
# preload.sh asan|tsan PROGRAM...: runs a test or binary under --config=asan or --config=tsan.
set -euo pipefail
sanitizer=$1
shift

export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}
# An impossible allocation must fail as it does without a sanitizer.
export ASAN_OPTIONS=allocator_may_return_null=1:${ASAN_OPTIONS:-}
export TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1:die_after_fork=0:${TSAN_OPTIONS:-}

# An interpreter is not instrumented, so the runtime has to be loaded ahead of it, with libstdc++
# for the hook on exceptions. What the interpreter still holds at exit is no leak of ours.
preload=
if [[ $(head -c2 "$(type -P "$1")") == '#!' ]]; then
  preload="$("${CC:-gcc}" -print-file-name="lib$sanitizer.so") libstdc++.so.6"
  export ASAN_OPTIONS=detect_leaks=0:$ASAN_OPTIONS PYTHONMALLOC=malloc
  # A report ends the process, and would be lost in pytest's capture of the file descriptors.
  export PYTEST_ADDOPTS="--capture=sys ${PYTEST_ADDOPTS:-}"
fi

# GCC's runtimes before version 14 can collide with a fully randomised address space.
launcher=()
setarch --addr-no-randomize true 2>/dev/null && launcher=(setarch --addr-no-randomize)
exec "${launcher[@]}" env LD_PRELOAD="$preload" "$@"
