package compare

import (
	"fmt"
	"slices"
)

// grossest is how many times as bad as its side's median a new repeat may be, whatever the threshold.
const grossest = 5

// outlier names a new repeat that is too bad for a pass, or is empty. No mean
// can decide this: given enough repeats, a lock that now and then collapses is
// lost in it. Nor is an outlier a regression, since the machine may be to blame.
func (j judge) outlier(r Rule, before, after []float64) string {
	const reason = "a new repeat has %s against %s; the lock has become erratic, or the machine is too noisy"
	was, is := r.worstLast(before), r.worstLast(after)
	// An old side that is just as erratic does not excuse this much.
	worst, middle := is[len(is)-1], is[(len(is)-1)/2]
	if r.timesWorse(worst, middle) > min(1+r.erratic*j.threshold, grossest) {
		return fmt.Sprintf(reason, r.Format(worst), r.Format(middle)+" in a middling one")
	}
	// Rank against rank, so that one bad old repeat excuses only one new one.
	for i := len(is) - 1; i >= len(is)/2; i-- {
		if peer := was[(2*i+1)*len(was)/(2*len(is))]; r.timesWorse(is[i], peer) > 1+r.outlier*j.threshold {
			return fmt.Sprintf(reason, r.Format(is[i]), r.Format(peer)+" in the old one of its rank")
		}
	}
	return ""
}

func (r Rule) worstLast(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	if r.HigherIsBetter {
		slices.Reverse(sorted)
	}
	return sorted
}

func (r Rule) timesWorse(value, than float64) float64 {
	if r.HigherIsBetter {
		value, than = than, value
	}
	return max(value, r.floor) / max(than, r.floor)
}
