// Package capacity chooses the rates at which to try a lock, to find the highest that meets a
// target of latency. It is pure: the caller makes each step and says how it went.
//
// The search brackets the answer and bisects. One step can mislead, since a single stall
// spoils a percentile, so the ends of the bracket are tried again and the majority decides.
package capacity

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

const (
	// closeEnough is the ratio of the bracket's ends at which bisection stops.
	closeEnough = 1.06
	// roughest is the widest interval that still counts as an answer.
	roughest = 1.4
)

// Step is one time at one rate.
type Step struct {
	// Rate is what was asked of the lock, and Served what it granted, both in a second.
	Rate, Served float64
	// Met says that it met the target, and Behind that it could not even keep up.
	Met, Behind bool
}

// Search is the steps so far, and where to begin.
type Search struct {
	// Guess is roughly what the lock can serve. Floor is the least rate worth trying.
	Guess, Floor float64
	Steps        []Step
}

// level is all the steps at one rate.
type level struct {
	// served is the most in a step that met the target.
	rate, served float64
	met, missed  int
	behind       bool
}

func (l level) once() bool { return l.met+l.missed == 1 }

// levels lists them by rising rate.
func (s *Search) levels() (levels []level) {
	for _, step := range s.Steps {
		i, found := slices.BinarySearchFunc(levels, step.Rate, func(l level, rate float64) int { return cmp.Compare(l.rate, rate) })
		if !found {
			levels = slices.Insert(levels, i, level{rate: step.Rate})
		}
		if l := &levels[i]; step.Met {
			l.met, l.served = l.met+1, max(l.served, step.Served)
		} else {
			l.missed, l.behind = l.missed+1, step.Behind
		}
	}
	return levels
}

// highestMet is the index of the highest level at which most steps met the target, or -1.
func highestMet(levels []level) int {
	for i, l := range slices.Backward(levels) {
		if l.met > l.missed {
			return i
		}
	}
	return -1
}

// Next is the rate to try now, if there is any more to learn. The steps that matter most come
// first, so the caller may stop at any time.
func (s *Search) Next() (rate float64, more bool) {
	levels := s.levels()
	if len(levels) == 0 {
		return rounded(max(s.Guess/2, s.Floor)), true
	}
	for _, l := range levels {
		// A miss by chance would send all later steps the wrong way.
		if l.met == l.missed || l.once() && l.missed == 1 && !l.behind {
			return l.rate, true
		}
	}
	i := highestMet(levels)
	switch {
	case i < 0 && levels[0].rate <= rounded(s.Floor):
		return levels[0].rate, levels[0].once()
	case i < 0:
		return rounded(max(levels[0].rate/math.Exp2(float64(len(levels))), s.Floor)), true
	case i == len(levels)-1 && levels[i].rate < s.Guess:
		return rounded(levels[i].rate * 1.5), true
	case i == len(levels)-1: // a lock may do better with a short queue than with a full one
		return rounded(levels[i].rate * 2), true
	}
	switch low, high := levels[i], levels[i+1]; {
	case high.rate > low.rate*closeEnough:
		return rounded(math.Sqrt(low.rate * high.rate)), true
	case low.once():
		return low.rate, true
	case high.once():
		return high.rate, true
	default: // for the curve
		light := rounded(low.rate / 4)
		return light, light >= s.Floor && levels[0].rate > low.rate/3
	}
}

// rounded has three significant digits, so that a rate can be typed as it is shown.
func rounded(rate float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(rate, 'g', 3, 64), 64)
	return short
}

// Estimate is what the steps come to. A rate that they do not tell is 0.
type Estimate struct {
	// Rate is the highest at which most steps met the target, and Capacity what was served of it.
	// In a short step a queue can grow unnoticed, and so hide a rate that cannot last.
	Rate, Capacity float64
	// At Low every step met the target, and below it no miss recurred. At High every step missed,
	// and not just once by chance.
	Low, High float64
	// None says that no step met the target, down to the floor.
	None bool
}

// Rough says that the steps were too few, or disagreed too much, to give an answer.
func (e Estimate) Rough() bool { return !e.None && (e.High == 0 || e.High > e.Low*roughest) }

// Estimate may be asked for at any time.
func (s *Search) Estimate() (e Estimate) {
	levels := s.levels()
	i := highestMet(levels)
	if i >= 0 {
		e.Rate, e.Capacity = levels[i].rate, min(levels[i].rate, levels[i].served)
	}
	for _, l := range levels[:i+1] {
		if l.missed > max(l.met, 1) {
			break
		}
		if l.missed == 0 {
			e.Low = min(l.rate, e.Capacity)
		}
	}
	if j := slices.IndexFunc(levels[i+1:], func(l level) bool { return l.met == 0 && (l.behind || !l.once()) }); j >= 0 {
		e.High = levels[i+1+j].rate
	}
	e.None = len(levels) > 0 && levels[0].rate <= rounded(s.Floor) && !levels[0].once() &&
		!slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Met })
	return e
}
