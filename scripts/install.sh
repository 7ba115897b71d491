#!/bin/sh
# Installs those of the named Debian packages that are missing, and leaves no
# system service running or enabled: bench starts its own servers.
set -eu

if ! command -v apt-get >/dev/null; then
	echo "No apt-get here, so nothing is installed. bench doctor says what is missing; with Docker, no server is." >&2
	exit 0
fi
missing=
for package; do
	dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing" >&2
root=
[ "$(id -u)" = 0 ] || root=sudo
enabled() { find /etc/systemd/system -path '*.wants/*' 2>/dev/null | sort; }
before=$(enabled)
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
	trap '$root rm -f $policy' EXIT
	trap 'exit 1' HUP INT TERM
	printf '#!/bin/sh\nexit 101\n' | $root install -m 755 /dev/stdin $policy
fi
$root apt-get update -qq
# shellcheck disable=SC2086 # a list of names
$root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
enabled | grep -vxF "$before" | xargs -r $root rm -f
