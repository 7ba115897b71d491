#!/bin/sh
# Makes a Debian base image with debootstrap, so that no registry is needed.
# Without apt-get it leaves the build to pull Debian's own.
set -eu

image=lockbench-base:bookworm
if docker image inspect $image >/dev/null 2>&1 || ! command -v apt-get >/dev/null; then
	exit 0
fi
"$(dirname "$0")/install.sh" debootstrap debian-archive-keyring
echo "Bootstrapping $image" >&2
root=
[ "$(id -u)" = 0 ] || root=sudo
dir=$(mktemp -d)
trap '$root rm -rf --one-file-system "$dir"' EXIT
trap 'exit 1' HUP INT TERM
$root debootstrap --variant=minbase bookworm "$dir/root" >/dev/null
$root tar --create --directory "$dir/root" --exclude './var/cache/apt/archives/*.deb' --file - . >"$dir/root.tar"
docker import "$dir/root.tar" $image >/dev/null
