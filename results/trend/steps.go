package trend

import (
	"math"
	"slices"

	"lockbench/results"
	"lockbench/results/compare"
)

const (
	// shortest is the fewest runs of a level, and fewestRuns therefore the fewest that can show a step.
	shortest   = compare.FewestRepeats
	fewestRuns = 2 * shortest
)

// course is the logarithms of one figure, run by run.
type course struct {
	rule      compare.Rule
	threshold float64
	logs      []float64
}

// significant allows for a step having been sought at every run.
func (c course) significant(d compare.Delta) bool {
	return d.P < c.rule.Alpha()/float64(len(c.logs))
}

// worseBy is the change for the worse, as a share of 1, and negative if it is for the better.
func (c course) worseBy(change float64) float64 {
	if c.rule.HigherIsBetter {
		return -change
	}
	return change
}

// split returns the bounds of the levels: 0, the index of each step, and the length. It
// drops the weakest of the proposed steps, until each is significant and beyond the threshold.
// It also returns the bounds of all that are beyond the threshold, significant or not.
func (c course) split() (bounds, proposed []int) {
	proposed = c.drop(c.propose(), func(compare.Delta) bool { return true })
	return c.drop(slices.Clone(proposed), c.significant), proposed
}

// drop joins levels until each step is beyond the threshold and is accepted.
func (c course) drop(bounds []int, accept func(compare.Delta) bool) []int {
	var deltas []compare.Delta
	for i := 1; i < len(bounds)-1; i++ {
		deltas = append(deltas, c.stepAt(bounds, i))
	}
	for {
		weakest := -1
		for i, d := range deltas {
			holds := math.Abs(d.Estimate) > c.threshold && accept(d)
			if !holds && (weakest < 0 || math.Abs(d.Estimate) < math.Abs(deltas[weakest].Estimate)) {
				weakest = i
			}
		}
		if weakest < 0 {
			return bounds
		}
		bounds, deltas = slices.Delete(bounds, weakest+1, weakest+2), slices.Delete(deltas, weakest, weakest+1)
		for i := max(weakest-1, 0); i <= min(weakest, len(deltas)-1); i++ {
			deltas[i] = c.stepAt(bounds, i+1)
		}
	}
}

// stepAt compares the levels on both sides of the ith bound.
func (c course) stepAt(bounds []int, i int) compare.Delta {
	return compare.Unpaired(c.logs[bounds[i-1]:bounds[i]], c.logs[bounds[i]:bounds[i+1]])
}

// propose finds the levels that fit best by least squares, at a price for each step.
// This is optimal partitioning, with the penalty of the Bayesian information criterion.
func (c course) propose() []int {
	n, noise := len(c.logs), c.noise()
	penalty := 2 * noise * noise * math.Log(float64(n))
	sums := make([]float64, n+1)
	for i := range n {
		// One disturbed run is no level. A median of its neighbours keeps the edge of a real one.
		from := max(min(i-2, n-5), 0)
		usual := results.Median(c.logs[from:min(from+5, n)])
		sums[i+1] = sums[i] + min(max(c.logs[i], usual-2*noise), usual+2*noise) - c.logs[0]
	}
	// gain[end] is the best fit of the runs before end, whose last level begins at begin[end].
	gain, begin := make([]float64, n+1), make([]int, n+1)
	for end := 1; end <= n; end++ {
		gain[end] = math.Inf(-1)
		for from := 0; from <= end-shortest; from++ {
			sum := sums[end] - sums[from]
			if fit := gain[from] + sum*sum/float64(end-from) - penalty; fit > gain[end] {
				gain[end], begin[end] = fit, from
			}
		}
	}
	bounds := []int{n}
	for end := n; end > 0; end = begin[end] {
		bounds = append(bounds, begin[end])
	}
	slices.Reverse(bounds)
	return bounds
}

// noise estimates the standard deviation from one run to the next, which neither
// steps nor disturbed runs move. Far below the threshold, it is of no interest.
func (c course) noise() float64 {
	const medianJump = 0.954 // of a standard normal variable
	jumps := []float64{0}
	for i, v := range c.logs[1:] {
		jumps = append(jumps, math.Abs(v-c.logs[i]))
	}
	return max(results.Median(jumps)/medianJump, c.threshold/10)
}
