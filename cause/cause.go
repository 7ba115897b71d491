// Package cause says why a play failed, from its history alone, so that the hundreds
// of plays that one defect fails become one finding. It is pure, and knows no recipe.
//
// A failure is told by what the lock did, and not by the fault that exposed it: a
// holder that is never told of its loss is the same finding under a cut and under a
// partition. play.go gathers the facts. Each check then tries its explanations, from
// the one that needs most evidence to the one that needs least.
//
// One history cannot tell a fault that mattered from one that merely came first, so
// the fewer faults a play has, the surer its cause.
package cause

import (
	"cmp"
	"slices"

	"lockbench/checker"
	"lockbench/history"
)

// Cause is why one check failed.
type Cause struct {
	// Check is the one that failed.
	Check string
	// Kind is a short fixed name, such as "holder-not-told". Findings are grouped and
	// accepted by Check and Kind together.
	Kind string
	// Why is the likely cause and Fix the usual fix, a sentence each. They may differ
	// within a kind, and never hold a user's text.
	Why, Fix string
}

var checks = []struct {
	name    string
	explain func(*play, checker.Witness) Cause
}{
	{checker.Exclusion, (*play).explainOverlap},
	{checker.Fencing, (*play).explainFencing},
	{checker.Progress, (*play).explainHang},
	{checker.Fairness, func(*play, checker.Witness) Cause { return overtaken }},
	{checker.Leak, (*play).explainHang},
	{checker.NeedlessLoss, (*play).explainLoss},
	{checker.RequestStorm, func(*play, checker.Witness) Cause { return noBackoff }},
}

// Of returns a cause for each check that failed in a play, in a fixed order. Fairness
// has one only if it gates, as most locks do not promise it.
func Of(header history.Header, events []history.Event, report checker.Report) []Cause {
	var p *play
	var causes []Cause
	for _, check := range checks {
		result := report.Checks[check.name]
		if result.Verdict != checker.Fail || check.name == checker.Fairness && !result.Gates {
			continue
		}
		if p == nil {
			p = newPlay(header, events, report)
		}
		cause := unexplained
		if witness, found := earliest(result); found {
			cause = check.explain(p, witness)
		}
		cause.Check = check.name
		causes = append(causes, cause)
	}
	return causes
}

// earliest returns the violation that the others may merely follow from.
func earliest(result checker.Result) (witness checker.Witness, found bool) {
	if len(result.Witnesses) == 0 {
		return witness, false
	}
	return slices.MinFunc(result.Witnesses, func(a, b checker.Witness) int {
		return cmp.Compare(a.StartNS, b.StartNS)
	}), true
}
