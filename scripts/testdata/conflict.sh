#!/bin/sh
# Runs in a container. It gives apt a repository of its own in which "ours"
# conflicts with the installed "theirs", and runs install.sh on the arguments.
set -eu

mkdir /repo
cd /repo
package() {
	mkdir -p "$1/DEBIAN"
	printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: nobody\nDescription: a test\n%s\n' "$1" "${2-}" >"$1/DEBIAN/control"
	dpkg-deb --build "$1" >/dev/null
	grep . "$1/DEBIAN/control"
	printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$1.deb" "$(stat -c %s "$1.deb")" "$(sha256sum "$1.deb" | cut -d' ' -f1)"
}
{
	package theirs
	package ours 'Conflicts: theirs'
	package needs-ours 'Depends: ours'
	package harmless
} >Packages
rm -f /etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/repo ./' >/etc/apt/sources.list
dpkg --install theirs.deb >/dev/null

/scripts/install.sh "$@" || echo "exit code $?"
echo "installed: $(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' theirs ours needs-ours harmless 2>/dev/null |
	sed -n 's/^installed //p' | xargs)."
