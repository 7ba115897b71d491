package checker

import (
	"fmt"
	"math"
	"slices"

	"lockbench/history"
)

// toleratedLosses is the share of holds that may end in a loss notice with no
// fault or stall to cause it. A lock that reported every hold lost at once would
// have nothing left to overlap.
const toleratedLosses = 0.01

// toleratedUnexplainedLosses is that share where users wrote the history, which
// need not record the faults that there were.
const toleratedUnexplainedLosses = 0.5

const nothingGranted = "nothing was granted"

// Finish judges the history as far as it has been fed. Call it once, last.
func (c *Checker) Finish() Report {
	how := historyEnded
	if c.source.IsLog() {
		how = unlogged
	}
	// These holds outlast the history, so its last grant does not merely touch them.
	c.now.time++
	c.endHolds(how)
	c.now.time--
	c.settle(math.MaxInt64)

	noToken := ""
	if !c.counts.tokens {
		noToken = "no grant has a token, and no update was lost"
	}
	if c.counts.grants == 0 {
		c.exclusion.doubt(1, func() string { return nothingGranted })
	}
	fairness, figures := c.fairnessResult()
	report := Report{
		Checks: map[string]Result{
			Exclusion: c.exclusion.result(""), Fencing: c.fencing.result(noToken),
			Progress: c.progressResult(), Fairness: fairness,
		},
		StalledHolders: c.counts.stalledHolders, LostUpdates: c.counts.lostUpdates,
		Fairness: figures, Visualization: c.page,
	}
	required := c.options.Require
	if c.trial != nil {
		required = slices.Concat(required, c.trial.Required)
	}
	report.conclude(c.doubts(), required)
	return report
}

// doubts are the ways in which the history as a whole falls short of a pass.
func (c *Checker) doubts() (doubts []string) {
	truncated := c.source.Truncated()
	switch {
	case c.ending != nil && c.ending.Type != history.OK:
		doubt := "the trial was cut short"
		if detail := c.ending.Detail; detail != nil && detail.Error != "" {
			doubt += ": " + printable(detail.Error, 300)
		}
		doubts = append(doubts, doubt)
	case c.ending == nil && c.trial != nil:
		doubts = append(doubts, "the history has no end event, so the trial did not finish")
	}
	for _, path := range truncated {
		doubts = append(doubts, cutOff(path))
	}
	for _, path := range c.source.Empty() {
		doubts = append(doubts, printable(path, 300)+" has no events; if that host really held nothing, leave it out")
	}
	if c.counts.failedReleases > 0 && c.counts.cleanReleases == 0 && c.trial != nil {
		doubts = append(doubts, "every release ended in an error")
	}
	if c.counts.grants == 0 && !c.exclusion.gates {
		doubts = append(doubts, nothingGranted)
	}
	tolerated := toleratedLosses
	if c.trial == nil {
		tolerated = toleratedUnexplainedLosses
	}
	if lost, all := c.counts.calmHoldsLost, c.counts.calmHolds; float64(lost) > tolerated*float64(all) {
		doubts = append(doubts, fmt.Sprintf("%d of %d holds outside faults and stalls ended in a loss notice", lost, all))
	}
	if lost, all := c.counts.settlingHoldsLost, c.counts.settlingHolds; float64(lost-c.faults.heals) > toleratedLosses*float64(all) {
		doubts = append(doubts, fmt.Sprintf("%d of %d holds soon after a heal ended in a loss notice, more than the faults explain", lost, all))
	}
	if c.trial == nil {
		return doubts
	}
	if c.trial.Workers > 1 && c.counts.grants > 0 && c.counts.handoffs == 0 {
		doubts = append(doubts, "no release was followed by another worker's grant")
	}
	for _, gate := range c.trial.Gates {
		if !names(allChecks, gate) {
			doubts = append(doubts, fmt.Sprintf("the history is gated on %s, a check that this bench does not have", printable(gate, nameWidth)))
		}
	}
	for _, asked := range c.trial.Faults {
		if !c.faults.confirmed[asked] {
			doubts = append(doubts, fmt.Sprintf("the fault %s was asked for but never confirmed", printable(asked, nameWidth)))
		}
	}
	return doubts
}

func cutOff(path string) string {
	return printable(path, 300) + " is cut off, and was checked as far as it goes"
}

// conclude sets the verdict: a violation outranks a doubt, and a doubt a pass.
// A check that was asked for by name does not pass by being skipped.
func (r *Report) conclude(doubts, required []string) {
	for _, check := range allChecks {
		switch result := r.Checks[check]; {
		case !result.Gates:
		case result.Verdict == Fail:
			r.Verdict = Fail
			return
		case result.Verdict == Inconclusive:
			doubts = append(doubts, check+": "+result.Reason)
		case result.Verdict == Skipped && (check == Fairness || names(required, check)):
			doubts = append(doubts, check+" is required, but "+result.Reason)
		}
	}
	r.Verdict, r.Doubts = Pass, doubts
	if len(doubts) > 0 {
		r.Verdict = Inconclusive
	}
}
