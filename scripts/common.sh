# shellcheck shell=bash
# Sourced by the scripts beside it: strict mode, the project's root as the working folder, and what they share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/glovebox
# Named for its contents, so that checkouts with different pins do not disturb each other.
venv=$cache/venv-$(sha256sum tests/requirements.txt | cut -c1-12)

step() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

# The import fails once the system has moved to another Python.
has_venv() { [[ -e $venv/complete ]] && "$venv/bin/python" -c 'import pip' 2>/dev/null; }
