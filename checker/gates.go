package checker

import (
	"fmt"
	"slices"
	"strings"

	"lockbench/history"
)

var (
	allChecks    = []string{Exclusion, Fencing, Progress, Fairness}
	defaultGates = []string{Exclusion, Fencing, Progress}
)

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
