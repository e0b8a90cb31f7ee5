#!/usr/bin/env bash
# Runs LuaJIT with a target's modules and libraries on its search paths.
set -euo pipefail

runfiles="$0.runfiles"
[[ -d "$runfiles" ]] || runfiles="${RUNFILES_DIR:-${TEST_SRCDIR:?cannot find the runfiles of $0}}"
root="$(cd "$runfiles" && pwd)/%workspace%"

export LUA_PATH="%lua_path%${LUA_PATH:-;}"
export LUA_CPATH="%lua_cpath%${LUA_CPATH:-;}"

# Under `bazel run`, relative paths are the caller's.
cd "${BUILD_WORKING_DIRECTORY:-.}"
exec -a luajit "$root/%luajit%" %main% "$@"
