package capacity

import (
	"math"
	"math/rand/v2"
	"testing"
)

// stepsInTime is about how many steps a search of the usual length has the time for.
const stepsInTime = 12

// lock meets the target up to one rate, and keeps up with any up to another.
type lock struct{ meets, serves float64 }

func (l lock) step(rate float64) Step {
	return Step{Rate: rate, Served: min(rate, l.serves), Met: rate <= l.meets, Behind: rate > l.serves*1.1}
}

func search(guess float64, most int, step func(rate float64) Step) *Search {
	s := &Search{Guess: guess, Floor: 3}
	for rate, more := s.Next(); more && len(s.Steps) < most; rate, more = s.Next() {
		s.Steps = append(s.Steps, step(rate))
	}
	return s
}

func TestTheSearchEndsCloseBelowTheTruthFromAnyGuess(t *testing.T) {
	for truth := 4.0; truth < 1e6; truth *= 1.37 {
		for _, off := range []float64{0.01, 0.5, 1, 1.2, 3, 1000} {
			s := search(truth*off, 100, lock{truth, truth * max(off, 1)}.step)
			e := s.Estimate()
			if e.Rough() || e.None || e.Low > truth || e.High <= truth || e.Capacity > truth || e.Capacity < truth/closeEnough || len(s.Steps) > 26 {
				t.Fatalf("for %.1f, guessed %v times as high: %+v after %+v", truth, off, e, s.Steps)
			}
			if (off == 1 || off == 1.2) && search(truth*off, stepsInTime, lock{truth, truth * off}.step).Estimate() != e {
				t.Fatalf("for %.1f, a good guess took the steps %+v", truth, s.Steps)
			}
		}
	}
}

func TestTheAnswerIsNeverMoreThanWasServed(t *testing.T) {
	if e := search(124, 100, lock{meets: 135, serves: 124}.step).Estimate(); e.Capacity != 124 || e.Low > 124 {
		t.Errorf("got %+v", e)
	}
}

func TestNoRateMeetsOnlyOnceTheFloorHasMissedTwice(t *testing.T) {
	whole := search(500, 100, lock{0, 500}.step)
	if e := whole.Estimate(); !e.None || e.Rough() || e.Capacity != 0 || len(whole.Steps) > stepsInTime {
		t.Errorf("got %+v after %+v", e, whole.Steps)
	}
	for steps := range len(whole.Steps) {
		if e := search(500, steps, lock{0, 500}.step).Estimate(); e.None || !e.Rough() {
			t.Errorf("after %d steps: %+v", steps, e)
		}
	}
}

func TestOneStrayMissAnywhereMovesNoAnswer(t *testing.T) {
	calm := search(400, 100, lock{350, 400}.step)
	for stray := range calm.Steps {
		n := 0
		e := search(400, 100, func(rate float64) Step {
			step := lock{350, 400}.step(rate)
			step.Met, n = step.Met && n != stray, n+1
			return step
		}).Estimate()
		if e.Capacity != calm.Estimate().Capacity {
			t.Errorf("with a miss in step %d: %+v", stray, e)
		}
	}
}

func TestMissesThatRecurBelowTheAnswerMakeItRough(t *testing.T) {
	s := search(400, 100, lock{350, 400}.step)
	s.Steps = append(s.Steps, Step{Rate: 50}, Step{Rate: 50})
	if e := s.Estimate(); !e.Rough() {
		t.Errorf("got %+v", e)
	}
}

// The lock's limit varies by 5% from step to step, and a stall spoils one step in 20.
func TestANoisyLockIsMostlyPlacedWithinATenth(t *testing.T) {
	const searches, truth = 1000, 400
	random, near, far := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range searches {
		e := search(450, stepsInTime, func(rate float64) Step {
			step := lock{truth * (1 + 0.05*random.NormFloat64()), 450}.step(rate)
			step.Met = step.Met && random.IntN(20) > 0
			return step
		}).Estimate()
		switch off := math.Abs(e.Capacity/truth - 1); {
		case e.Rough():
		case off <= 0.1:
			near++
		case off > 0.2:
			far++
		}
	}
	if near < 0.9*searches || far > 0.02*searches {
		t.Errorf("of %d answers, %d are within a tenth and %d are off by over a fifth", searches, near, far)
	}
}
