package compare

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"lockbench/results"
)

// confidence is that of the intervals. Each end is a 95% bound.
const confidence = 0.90

// exact is an error so small that it can only come from rounding.
const exact = 1e-9

// estimate is a mean, or a difference of two, with its Student's t error.
type estimate struct{ difference, stdErr, freedom float64 }

// pairedEstimate returns after minus before, for samples that match one to one.
//
// Whether to pair follows from the design of the run. To take whichever test
// gives the narrower interval would reward luck, and overstate confidence.
func pairedEstimate(before, after []float64) estimate {
	differences := make([]float64, len(after))
	for i := range differences {
		differences[i] = after[i] - before[i]
	}
	return meanOf(differences)
}

// unpairedEstimate returns after minus before, with Welch's error. The degrees
// of freedom are those that equal noise on both sides would give: estimated from
// four repeats, as Welch has it, they come out too few and the interval too wide.
func unpairedEstimate(before, after []float64) estimate {
	from, to := meanOf(before), meanOf(after)
	a, b := 1/(from.freedom+1), 1/(to.freedom+1)
	return estimate{
		difference: to.difference - from.difference,
		stdErr:     math.Hypot(from.stdErr, to.stdErr),
		freedom:    (a + b) * (a + b) / (a*a/from.freedom + b*b/to.freedom),
	}
}

// meanOf returns a winsorized mean, lest one disturbed repeat hide any change.
// Up to one value in six is pulled in, to twice the others' greatest distance
// from the median, and then counts for nothing in the error's sample size. Even
// noise is seldom touched, so this has nearly the power of a plain mean, which a
// trimmed mean or a rank test of six repeats has not.
func meanOf(values []float64) estimate {
	n, median := len(values), results.Median(values)
	distances := make([]float64, n)
	for i, v := range values {
		distances[i] = math.Abs(v - median)
	}
	slices.Sort(distances)
	reach := 2 * distances[n-1-n/6]

	pulled, kept := make([]float64, n), 0.0
	for i, v := range values {
		if pulled[i] = min(max(v, median-reach), median+reach); pulled[i] == v {
			kept++
		}
	}
	return estimate{stats.Mean(pulled), math.Sqrt(stats.Variance(pulled) * float64(n-1) / (kept * (kept - 1))), kept - 1}
}

// Unpaired estimates the change between two samples of logarithms, of at least two values each.
func Unpaired(before, after []float64) Delta { return unpairedEstimate(before, after).delta() }

func (e estimate) delta() Delta {
	width := e.halfWidth()
	return Delta{math.Expm1(e.difference), math.Expm1(e.difference - width), math.Expm1(e.difference + width), e.p()}
}

func (e estimate) halfWidth() float64 {
	if e.stdErr <= exact {
		return 0
	}
	return e.stdErr * stats.InvCDF(stats.TDist{V: e.freedom})((1+confidence)/2)
}

// p is the chance of a difference this large in this direction, were there none.
func (e estimate) p() float64 {
	switch {
	case e.stdErr > exact:
		return stats.TDist{V: e.freedom}.CDF(-math.Abs(e.difference) / e.stdErr)
	case math.Abs(e.difference) > exact:
		return 0
	}
	return 0.5
}
