#!/bin/sh
# Installs those of the named Debian packages that are missing, and leaves no
# system service running or enabled: bench starts its own servers. It removes
# no package. One that cannot be had without that is left out, and the exit
# code is then 1.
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

root=
[ "$(id -u)" = 0 ] || root=sudo
install='apt-get install -qq --no-install-recommends --no-auto-remove'
$root apt-get update -qq

harmless=
status=0
for package in $missing; do
	# shellcheck disable=SC2086 # lists of words
	if ! plan=$($install --simulate $harmless "$package"); then
		echo "Not installing $package: apt cannot provide it." >&2
		status=1
	elif victims=$(echo "$plan" | awk '/^(Remv|Purg) / { printf " %s", $2 }') && [ -n "$victims" ]; then
		echo "Not installing $package: it conflicts with what you have, and apt would remove$victims." >&2
		status=1
	else
		harmless="$harmless $package"
	fi
done
[ -n "$harmless" ] || exit $status

echo "Installing:$harmless" >&2
enabled() { find /etc/systemd/system -path '*.wants/*' 2>/dev/null | sort; }
before=$(enabled)
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
	trap '$root rm -f $policy' EXIT
	trap 'exit 1' HUP INT TERM
	printf '#!/bin/sh\nexit 101\n' | $root install -m 755 /dev/stdin $policy
fi
# shellcheck disable=SC2086 # lists of words
$root env DEBIAN_FRONTEND=noninteractive $install --no-remove $harmless >/dev/null || status=1
enabled | grep -vxF "$before" | xargs -r $root rm -f
exit $status
