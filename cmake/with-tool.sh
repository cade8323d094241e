#!/bin/sh
# Usage: with-tool.sh PROGRAM PACKAGES COMMAND...
# Runs COMMAND with PROGRAM on its path. If the system lacks PROGRAM, the Debian PACKAGES that have it
# are first unpacked under build/tools.
set -eu

program=$1
package=$2
shift 2
if ! command -v "$program" >/dev/null; then
  here=$(dirname "$(realpath "$0")")
  root=$(dirname "$here")/build/tools
  # The program alone proves nothing: another may have brought it, without the rest of PACKAGES.
  if [ ! -e "$root/$program.unpacked" ]; then
    echo "Unpacking into build/tools: $package" >&2
    # shellcheck disable=SC2086
    if ! command -v apt-get >/dev/null || ! sh "$here/unpack-debs.sh" "$root" $package; then
      echo "Install $program, which Debian has in $package." >&2
      exit 1
    fi
    touch "$root/$program.unpacked"
  fi
  export PATH="$root/usr/bin:$PATH"
  export LD_LIBRARY_PATH="$root/usr/lib/$(uname -m)-linux-gnu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi
exec "$@"
