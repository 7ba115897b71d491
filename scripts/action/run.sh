#!/usr/bin/env bash
# Runs bench verify or the speed gate for a CI job, and exits with its code. The inputs
# come as the variables of docs/action.md, and each reaches bench as one argument.
set -euo pipefail
PATH=$(cd "$(dirname "$0")/../.." && pwd)/bin:$PATH

output() { [ -z "${GITHUB_OUTPUT:-}" ] || echo "$1=$2" >>"$GITHUB_OUTPUT"; }
conclude() {
	local verdicts=(pass fail error inconclusive)
	output verdict "${verdicts[$1]:-error}"
	if [ "${verdicts[$1]:-error}" = error ] && [ -n "${GITHUB_STEP_SUMMARY:-}" ]; then
		printf '### lockbench: COULD NOT RUN\n\nThe log of this step says why.\n' >>"$GITHUB_STEP_SUMMARY"
	fi
}
trap 'conclude $?' EXIT
refuse() {
	echo "lockbench: $1" >&2
	exit 2
}

args=()
add() { [ -z "$2" ] || args+=("$1$2"); }
command=${LOCKBENCH_COMMAND:-verify}
case ${command,,} in
verify)
	# With no lock named, bench would verify one of its own, and pass.
	[ -n "${LOCKBENCH_DRIVER:-}${LOCKBENCH_RECIPE:-}${LOCKBENCH_SCENARIO:-}" ] || refuse "name the lock with driver, recipe or scenario"
	[ -z "${LOCKBENCH_BASE_DRIVER:-}" ] || refuse "base-driver is for the command gate"
	add --driver= "${LOCKBENCH_DRIVER:-}"
	add --recipe= "${LOCKBENCH_RECIPE:-}"
	;;
gate)
	if [ -z "${LOCKBENCH_DRIVER:-}" ] || [ -z "${LOCKBENCH_BASE_DRIVER:-}" ] || [ -n "${LOCKBENCH_RECIPE:-}" ]; then
		refuse "the command gate compares driver with base-driver: give both, and no recipe"
	fi
	args+=("--variant=old=$LOCKBENCH_BASE_DRIVER" "--variant=new=$LOCKBENCH_DRIVER")
	[ -n "${LOCKBENCH_SCENARIO:-}" ] || args+=(--repeat=10 --duration=2s)
	;;
*) refuse "command is verify or gate" ;;
esac
add --backend= "${LOCKBENCH_BACKEND:-}"
while IFS=$' \t\r' read -r flag; do
	if [[ $flag =~ ^(--[a-z-]+)[[:blank:]]+(.*)$ ]]; then
		flag=${BASH_REMATCH[1]}=${BASH_REMATCH[2]}
	fi
	[[ -z $flag || $flag =~ ^--[a-z] ]] || refuse "each line of flags is one flag, such as --lease 5s"
	[[ $flag != --help* ]] || refuse "with --help, bench would pass and judge nothing"
	add "" "$flag"
done <<<"${LOCKBENCH_FLAGS:-}"

out=${LOCKBENCH_OUT:-$(mktemp -d "${RUNNER_TEMP:-/tmp}/lockbench.XXXXXX")}
output folder "$out"
args+=("--out=$out" --)
add "" "${LOCKBENCH_SCENARIO:-}"

if [ "${command,,}" = verify ]; then
	bench verify "${args[@]}"
	exit
fi
# A violation (1) or a doubt (3) is for compare to judge, since it may be the base's.
# So the run's own verdict stays out of the summary.
GITHUB_STEP_SUMMARY='' bench run "${args[@]}" || case $? in 1 | 3) ;; *) exit 2 ;; esac
bench compare "--threshold=${LOCKBENCH_THRESHOLD:-10%}" -- "$out" | tee "$out/comparison.txt"
