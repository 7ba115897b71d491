package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// confidence is that of the intervals. Each end is a 95% bound.
const confidence = 0.90

// estimate is a difference between two samples, with its Student's t error.
type estimate struct{ difference, stdErr, freedom float64 }

// estimateOf returns after minus before, by whichever of three estimators
// suits the noise:
//
//   - Welch's, for noise that is even;
//   - Yuen's, which trims a fifth from each end, for a neighbour that spoils a
//     repeat now and then;
//   - the paired one, for a machine whose speed drifts.
//
// A rank test would not do. With six repeats a side, one spoilt repeat is
// enough to hide any change from it, however large.
func estimateOf(before, after []float64, paired bool) estimate {
	welch := meanOf(after, 0).minus(meanOf(before, 0))
	candidates := []estimate{meanOf(after, len(after)/5).minus(meanOf(before, len(before)/5))}
	if paired && len(before) == len(after) {
		differences := make([]float64, len(after))
		for i := range differences {
			differences[i] = after[i] - before[i]
		}
		// Measurements never agree exactly. If these do, one side is a copy of
		// the other, and pairing would explain all noise away.
		if e := meanOf(differences, 0); e.stdErr > exact {
			candidates = append(candidates, e)
		}
	}
	best := slices.MinFunc(candidates, func(a, b estimate) int { return cmp.Compare(a.halfWidth(), b.halfWidth()) })
	if best.halfWidth() < clearlyNarrower*welch.halfWidth() {
		return best
	}
	return welch
}

// clearlyNarrower is how much of Welch's interval another may take to be used
// instead. Always taking the narrowest would reward luck, and overstate confidence.
const clearlyNarrower = 0.75

// exact is an error so small that it can only come from rounding.
const exact = 1e-9

// meanOf returns the mean without the trim lowest and highest values. Its error
// comes from the variance with those values pulled in to the nearest kept one.
func meanOf(values []float64, trim int) estimate {
	sorted := slices.Sorted(slices.Values(values))
	kept := sorted[trim : len(sorted)-trim]
	for i, v := range sorted {
		sorted[i] = min(max(v, kept[0]), kept[len(kept)-1])
	}
	n, k := float64(len(sorted)), float64(len(kept))
	return estimate{stats.Mean(kept), math.Sqrt(stats.Variance(sorted) * (n - 1) / (k * (k - 1))), k - 1}
}

func (e estimate) minus(other estimate) estimate {
	a, b := e.stdErr*e.stdErr, other.stdErr*other.stdErr
	return estimate{e.difference - other.difference, math.Sqrt(a + b), (a + b) * (a + b) / (a*a/e.freedom + b*b/other.freedom)}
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
