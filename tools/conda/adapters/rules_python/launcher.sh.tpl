#!/usr/bin/env bash
# Starts a py_binary or py_test. Unlike Bazel's own launcher, it needs no Python on the PATH.
set -eu
main='%main%'
imports='%imports%'
interpreter='%python_binary%'

[[ $0 == /* ]] && self=$0 || self=$PWD/$0
for runfiles in "$self.runfiles" "${self%.runfiles/*}.runfiles" "${RUNFILES_DIR:-}" \
  "$(readlink -f "$self").runfiles"; do
  [[ -e $runfiles/$main ]] && break
done

export RUNFILES_DIR=$runfiles PYTHONSAFEPATH=1 PYTHONNOUSERSITE=1
export PYTHONPATH=$runfiles${imports:+:$runfiles/${imports//:/:$runfiles/}}:$runfiles/%workspace_name%
exec "$runfiles/$interpreter" "$runfiles/$main" "$@"
