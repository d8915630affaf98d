# shellcheck shell=bash
# Sourced by the scripts beside it: strict mode, the project's root as the working folder, and what they share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/glovebox
# Named for its contents, so that checkouts with different pins do not disturb each other.
venv=$cache/venv-$(sha256sum tests/requirements.txt | cut -c1-12)
# The kernel and BusyBox that scripts/test-cgroup-v2 boots.
# shellcheck disable=SC2034
guest_files=$cache/guest-debian-12

step() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# The import fails once the system has moved to another Python.
has_venv() { [[ -e $venv/complete ]] && "$venv/bin/python" -c 'import pip' 2>/dev/null; }

# Root and systemd's users get cgroups by themselves. Anyone else needs root to hand some over, to this script and to
# whatever it starts from here on.
delegate_cgroups_if_needed() {
  [[ $(build/glovebox doctor --json || true) == *delegate-cgroups* ]] || return 0
  step "Delegating cgroups to this user, so that the sandbox's limits work"
  as_root build/glovebox delegate-cgroups $$
}
