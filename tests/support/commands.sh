# shellcheck shell=bash
# For tests that run commands and read what they print. Sourcing it moves to an empty folder of their own.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Both keep what the command prints in ./output.
succeeds() { timeout -k 10 100 "$@" </dev/null 2>&1 | tee output || fail "$*"; }
fails() {
  local status=0
  timeout -k 10 100 "$@" </dev/null &>output || status=$?
  cat output
  ((status != 0 && status != 124)) || fail "status $status from $*"
}

says() { grep -qE -- "$1" output || fail "nothing like: $1"; }
says_only() { [[ $(<output) == "$1" ]] || fail "more or less than: $1"; }
says_once() { (($(grep -cE -- "$1" output) == 1)) || fail "not once: $1"; }
