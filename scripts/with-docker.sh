#!/bin/sh
# Runs a command with a Docker engine. If none answers, it installs Debian's and
# runs it for as long as the command lasts.
set -eu

if docker info >/dev/null 2>&1; then
	exec "$@"
fi
command -v dockerd >/dev/null || "$(dirname "$0")/install.sh" docker.io
root=
[ "$(id -u)" = 0 ] || root=sudo
dir=$(mktemp -d)
echo "Starting a Docker engine for this command" >&2
export DOCKER_HOST="unix://$dir/docker.sock"
$root dockerd --host "$DOCKER_HOST" --group "$(id -gn)" >"$dir/log" 2>&1 &
engine=$!
trap '$root kill $engine 2>/dev/null && wait $engine; rm -rf "$dir"' EXIT
trap 'exit 1' HUP INT TERM
until docker info >/dev/null 2>&1; do
	if ! $root kill -0 $engine 2>/dev/null; then
		echo "The Docker engine did not start:" >&2
		tail "$dir/log" >&2
		exit 1
	fi
	sleep 1
done
"$@"
