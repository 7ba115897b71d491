package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"lockbench/checker"
	"lockbench/results"
)

// machine is a model of noise. Its figures are natural logarithms of a slowdown.
type machine struct {
	// jitter hits each trial alone, and tail adds skewed noise to p99 only.
	jitter, tail float64
	// spoilt is the chance that a neighbour slows a trial by 10% to 65%.
	spoilt float64
	// wander is a load that lasts for several trials, and cold one that fades.
	wander, cold float64
}

// run simulates six interleaved repeats a side, the new one slowdown times as slow.
func (m machine) run(r *rand.Rand, slowdown float64) *results.Summary {
	s := &results.Summary{}
	load := r.NormFloat64() * m.wander
	for i := range 12 {
		slow := r.NormFloat64()*m.jitter + load + m.cold*math.Exp(-float64(i)/2.5)
		load = 0.85*load + 0.53*m.wander*r.NormFloat64()
		if r.Float64() < m.spoilt {
			slow += 0.1 + 0.4*r.Float64()
		}
		variant := "old"
		if (i+1)/2%2 == 1 {
			variant, slow = "new", slow+math.Log(slowdown)
		}
		t := trial("driver", 500*math.Exp(-slow))
		t.Variant = variant
		t.AcquireNS.P50 = int64(14e6 * math.Exp(slow+0.025*r.NormFloat64()))
		t.AcquireNS.P99 = int64(25e6 * math.Exp(1.3*slow+m.tail*(r.ExpFloat64()+r.ExpFloat64()+r.ExpFloat64())/math.Sqrt(3)))
		t.WakeupsPerHandoff = new(1 + 0.005*r.NormFloat64())
		t.RequestsPerHandoff = new(5 + 0.03*r.NormFloat64())
		s.Add(t)
	}
	return s
}

func (m machine) shares(t *testing.T, slowdown float64) map[checker.Verdict]float64 {
	t.Helper()
	const comparisons = 500
	r, shares := rand.New(rand.NewPCG(1, 2)), map[checker.Verdict]float64{}
	for range comparisons {
		c, err := Variants(m.run(r, slowdown), 0.1)
		if err != nil {
			t.Fatal(err)
		}
		shares[c.Verdict]++
	}
	for verdict := range shares {
		shares[verdict] /= comparisons
	}
	t.Logf("slowdown %v: %v", slowdown, shares)
	return shares
}

func TestSixRepeatsTellASlowdownFromNoise(t *testing.T) {
	for name, m := range map[string]machine{
		"quiet":          {jitter: 0.02, tail: 0.15},
		"jittery":        {jitter: 0.06, tail: 0.3},
		"spoilt repeats": {jitter: 0.04, tail: 0.3, spoilt: 0.05},
		"wandering load": {jitter: 0.04, tail: 0.3, wander: 0.1},
		"cold start":     {jitter: 0.04, tail: 0.3, cold: 0.4},
	} {
		t.Run(name, func(t *testing.T) {
			if same := m.shares(t, 1); same[checker.Fail] > 0.05 || same[checker.Pass] < 0.85 {
				t.Errorf("identical code: %v, want at most 0.05 to fail and at least 0.85 to pass", same)
			}
			if slower := m.shares(t, 1.2); slower[checker.Fail] < 0.95 {
				t.Errorf("20%% slower: %v, want at least 0.95 to fail", slower)
			}
		})
	}
}

func TestWideNoiseIsInconclusive(t *testing.T) {
	m := machine{jitter: 0.35, tail: 0.3}
	if same := m.shares(t, 1); same[checker.Fail] > 0.05 || same[checker.Inconclusive] < 0.9 {
		t.Errorf("identical code: %v, want nearly all inconclusive", same)
	}
	if slower := m.shares(t, 1.2); slower[checker.Pass] > 0.01 {
		t.Errorf("20%% slower: %v, want none to pass", slower)
	}
}

func TestASlowdownRarelyPassesAtAnyNoise(t *testing.T) {
	for _, jitter := range []float64{0.1, 0.15, 0.2} {
		if slower := (machine{jitter: jitter, tail: 0.3}).shares(t, 1.2); slower[checker.Pass] > 0.05 {
			t.Errorf("20%% slower with a jitter of %v: %v, want at most 0.05 to pass", jitter, slower)
		}
	}
}
