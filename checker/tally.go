package checker

import (
	"fmt"
	"sync/atomic"

	"lockbench/history/track"
)

const (
	maxWitnesses = 3
	// Beyond so many violations, a check's findings are only counted.
	maxExamined = 10_000
)

// tally collects the findings of one check. A rule hands it a conflict or a
// delay, which the excuses then examine, or else a violation or a doubt outright.
type tally struct {
	excuses *excuses
	gates   bool
	failed  *atomic.Bool

	violations int
	evidence   []evidence
	// unexamined counts the findings that there was no room for.
	unexamined int
	doubts     int
	firstDoubt string
	// skipped says why there was nothing to judge.
	skipped string
}

// evidence is told only at the end, when the holds in it have ended too.
type evidence struct {
	tell   func() story
	faults []*track.Disturbance
}

// hasRoom says whether a finding about so many holds can be examined. If not, it
// has been counted.
func (t *tally) hasRoom(holds int) bool {
	if t.violations < maxExamined && t.excuses.pending.size+holds <= maxPending {
		return true
	}
	t.unexamined++
	return false
}

// violation records one that nothing excuses.
func (t *tally) violation(tell func() story) {
	t.violations++
	t.show(tell)
	if t.gates {
		t.failed.Store(true)
	}
}

// show adds a witness, unless there are enough.
func (t *tally) show(tell func() story) {
	if len(t.evidence) < maxWitnesses {
		so := tell()
		t.evidence = append(t.evidence, evidence{tell, t.excuses.faultsAround(so.from, so.to)})
	}
}

// doubt records something that may or may not be a violation.
func (t *tally) doubt(why func() string) {
	if t.doubts++; t.doubts == 1 {
		t.firstDoubt = why()
	}
}

func (t *tally) result() Result {
	if t.unexamined > 0 {
		t.doubt(func() string { return fmt.Sprint(t.unexamined, " findings came too fast to be examined") })
	}
	switch {
	case t.violations > 0:
		result := Result{Verdict: Fail, Gates: t.gates, Violations: t.violations + t.unexamined}
		for _, e := range t.evidence {
			result.Witnesses = append(result.Witnesses, t.excuses.witness(e.tell(), e.faults))
		}
		return result
	case t.doubts > 1:
		return Result{Verdict: Inconclusive, Gates: t.gates, Reason: fmt.Sprintf("%s (and %d more)", t.firstDoubt, t.doubts-1)}
	case t.doubts > 0:
		return Result{Verdict: Inconclusive, Gates: t.gates, Reason: t.firstDoubt}
	case t.skipped != "":
		return Result{Verdict: Skipped, Gates: t.gates, Reason: t.skipped}
	}
	return Result{Verdict: Pass, Gates: t.gates}
}
