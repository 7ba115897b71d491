#!/usr/bin/env bash
# Builds bin/bench for a CI job, and installs the servers of LOCKBENCH_BACKEND and
# LOCKBENCH_RECIPE. docs/action.md describes the variables.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v go >/dev/null; then
	echo "lockbench: building bench takes Go 1.21 or later on the PATH; on GitHub, add actions/setup-go before this step" >&2
	exit 2
fi
# The job's own settings are for its own code. An older Go fetches the version that go.mod names.
export GOTOOLCHAIN=auto GOWORK=off CGO_ENABLED=0 GOFLAGS=-buildvcs=false GOOS='' GOARCH=''
go build -o bin/ ./cmd/bench ./tools/packages
[ -z "${GITHUB_PATH:-}" ] || echo "$PWD/bin" >>"$GITHUB_PATH"

mapfile -t names < <(tr , '\n' <<<"${LOCKBENCH_BACKEND:-},${LOCKBENCH_RECIPE:-}")
mapfile -t packages < <(bin/packages "${names[@]}")
scripts/install.sh "${packages[@]}" || echo "Going on without it: bench runs a server that is missing in Docker, or stops." >&2
