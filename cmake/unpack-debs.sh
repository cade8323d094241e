#!/bin/sh
# Usage: unpack-debs.sh FOLDER PACKAGE...
# Unpacks Debian packages, and whatever they need that is not installed, under FOLDER. It needs no
# privileges, and keeps its own package lists so that the system's stay as they are.
set -eu

mkdir -p "$1"
root=$(realpath "$1")
shift
work=$root/apt
mkdir -p "$work/lists/partial" "$work/cache/archives/partial" "$work/debs"
cd "$work/debs"

apt() {
  apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" \
    -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)" "$@"
}

apt update
needed=$(apt --simulate --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }')
# shellcheck disable=SC2046,SC2086
apt download $(printf '%s\n' "$@" $needed | sort -u)
for deb in ./*.deb; do dpkg-deb --extract "$deb" "$root"; done
cd "$root"
rm -rf "$work"

# A development link whose library was already installed points at nothing here.
mkdir -p "$root/usr/lib"
find "$root/usr/lib" -name '*.so' -xtype l ! -lname '/*' | while read -r link; do
  folder=$(dirname "${link#"$root"}")
  ln -sf "$(realpath -m "$folder/$(readlink "$link")")" "$link"
done
