#!/usr/bin/env bash
# lint.sh BUILD...: runs every linter. clang-tidy reads each C file once, as the first of the build
# folders that has it compiles it.
set -euo pipefail

builds=()
for folder in "$@"; do builds+=("$(readlink -f "$folder")"); done
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

failed=()
check() {
  echo "$1"
  "$@" || failed+=("$1")
}

sources() {
  git ls-files --cached --others --exclude-standard -- "$@"
}

tidy() {
  local file folder

  for file in $(sources '*.c'); do
    for folder in "${builds[@]}"; do
      if grep -qs "\"file\": \".*/$file\"" "$folder/compile_commands.json"; then
        printf '%s\0' "-p=$folder" "$file"
        break
      fi
    done
  done | xargs -0 -n 2 -P "$(nproc)" clang-tidy --quiet --extra-arg=-fno-caret-diagnostics
}

mapfile -t c_files < <(sources '*.c' '*.h' '*.cu' '*.cuh')
mapfile -t shell_files < <(sources dev .ci/run .ci/try-installed '*.sh')

check clang-format --dry-run --Werror "${c_files[@]}"
check ruff format --check --quiet
check ruff check --quiet
check mypy
check shellcheck --external-sources "${shell_files[@]}"
check tidy

if ((${#failed[@]} > 0)); then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
