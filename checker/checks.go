package checker

import (
	"fmt"
	"slices"
	"strings"

	"lockbench/history"
)

// A rule watches a history and reports to one check's tally. It knows nothing of
// other rules, nor of what may excuse its findings. The function that it returns,
// if any, is called at the end, when every finding has been decided.
type rule func(*scope, *tally) (conclude func(*Report))

// checks are all that there are, in the order in which they are told.
var checks = []struct {
	name string
	// gates says that it decides the verdict unless it is allowed to fail.
	gates bool
	rules []rule
}{
	{Exclusion, true, []rule{watchOverlaps, watchContention, watchObservers, watchRegrants, watchStrays, watchClock}},
	{Fencing, true, []rule{watchTokens, watchUpdates}},
	{Progress, true, []rule{watchProgress}},
	{Fairness, false, []rule{watchFairness}},
	{Leak, false, []rule{watchLeaks}},
	{NeedlessLoss, false, []rule{watchLosses}},
	{RequestStorm, false, []rule{watchStorms}},
}

var allChecks, defaultGates = checkNames()

func checkNames() (all, gating []string) {
	for _, check := range checks {
		if all = append(all, check.name); check.gates {
			gating = append(gating, check.name)
		}
	}
	return all, gating
}

// Gates returns the checks that decide a verdict: the default ones, plus those
// required, less those allowed to fail.
func Gates(require, allow []string) ([]string, error) {
	for _, name := range slices.Concat(require, allow) {
		if !names(allChecks, name) {
			return nil, fmt.Errorf("unknown check %q: the checks are %s", name, strings.Join(allChecks, ", "))
		}
		if names(require, name) && names(allow, name) {
			return nil, fmt.Errorf("the check %q is both required and allowed to fail", name)
		}
	}
	return gating(history.Header{}, Options{Require: require, Allow: allow}), nil
}

// gating applies the options to the gates that the history was recorded with.
func gating(header history.Header, options Options) []string {
	recorded := defaultGates
	if header.Trial != nil && header.Trial.Gates != nil {
		recorded = header.Trial.Gates
	}
	return slices.DeleteFunc(slices.Clone(allChecks), func(check string) bool {
		return names(options.Allow, check) || !names(recorded, check) && !names(options.Require, check)
	})
}

func names(list []string, check string) bool {
	return slices.ContainsFunc(list, func(name string) bool { return strings.EqualFold(name, check) })
}
