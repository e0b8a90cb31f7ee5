# shellcheck shell=bash
# Creates pinned conda environments in the user's cache. Sourced by bazelw and the checks.

# A failure inside $(...) must stop the script too, or `once` would record it as a success.
shopt -s inherit_errexit

thnn_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
thnn_cache=${THNN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/thnn}

conda_client() {
  type -P micromamba || type -P mamba || type -P conda
}

# Prints a short digest of standard input.
digest() {
  sha256sum | cut -c1-12
}

# once STAMP COMMAND...: runs the command unless it has succeeded before. Concurrent callers wait
# for the first, and an interrupted run is repeated.
once() {
  local stamp=$1
  shift
  [[ -e $stamp ]] && return
  mkdir -p "$thnn_cache"
  (
    flock 9
    if [[ ! -e $stamp ]]; then
      "$@" >&2 9>&-
      touch "$stamp"
    fi
  ) 9>"$thnn_cache/lock"
}

# create_environment PREFIX FILE [PACKAGE...]
create_environment() {
  local prefix=$1 file=$2 packages
  shift 2
  mapfile -t packages < <(sed -n 's/^  - \(.*=.*\)/\1/p' "$file")
  if ! conda_client >/dev/null; then
    echo "Install micromamba, mamba or conda: $file lists conda-forge packages"
    return 127
  fi
  echo "Creating $prefix from conda-forge (first use only)"
  rm -rf "$prefix"
  "$(conda_client)" create --yes --quiet --prefix "$prefix" \
    --override-channels --channel conda-forge "${packages[@]}" "$@"
}

# pip_install PREFIX FOLDER ARGUMENT...: the folder appears complete or not at all.
pip_install() {
  local prefix=$1 folder=$2
  shift 2
  [[ -d $folder ]] && return
  rm -rf "$folder.partial"
  mkdir -p "$folder.partial" # it stays empty for a requirement whose marker is false
  "$prefix/bin/python" -I -m pip install --quiet --only-binary :all: --root-user-action ignore \
    --no-warn-conflicts --target "$folder.partial" "$@"
  mv "$folder.partial" "$folder"
}

# install_pinned PREFIX FILE...: a folder per package, so that a target sees only its own deps.
install_pinned() {
  local prefix=$1 requirement pin
  shift
  grep -h '^[a-z]' "$@" | while read -r requirement; do
    pin=${requirement%% *}
    echo "Installing $requirement"
    pip_install "$prefix" "$prefix/share/pypi/${pin/==/-}" --no-deps "$requirement"
  done
}

# Prints the prefix of the development tools' environment, creating it first if need be.
development_tools() {
  local file=$thnn_root/tools/lint/environment.yml prefix
  prefix=$thnn_cache/tools-$(grep '^  - ' "$file" | digest)
  once "$prefix/.created" create_environment "$prefix" "$file"
  echo "$prefix"
}
