#!/usr/bin/env bash
# pack.sh FOLDER ARCHIVE: the archive appears whole and within the limit, or is left as it was.
set -euo pipefail
folder=$1 archive=$2 limit=$((64 << 20))

# Following Bazel's links repeats each library. As hard links, equal files are stored once.
declare -A first
while read -r sum file; do
  if [[ ${first[$sum]:-} ]]; then ln -f "${first[$sum]}" "$file"; else first[$sum]=$file; fi
done < <(find "$folder" -name '*.so*' -type f -exec sha256sum {} +)

mkdir -p "$(dirname "$archive")"
partial=$archive.$$.partial # beside it, since only a move within a file system is atomic
trap 'rm -f "$partial"' EXIT
tar -C "$(dirname "$folder")" -czf "$partial" "$(basename "$folder")"
size=$(stat -c %s "$partial")
if ((size > limit)); then
  echo "$archive is not written: its $size bytes are over the limit of 64 MiB." \
    "Name fewer architectures." >&2
  exit 1
fi
mv -T "$partial" "$archive"
echo "$archive: $(numfmt --to=iec-i --suffix=B --format=%.1f "$size")"
