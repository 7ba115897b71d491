//go:build !race

// The race detector makes these simulations many times slower, and they start no
// goroutine. make test runs them without it.

package compare

import (
	"cmp"
	"fmt"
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
	// bump slows one trial of the run, on either side.
	bump float64
	// repeats is 6 unless it is set.
	repeats int
}

// run simulates interleaved repeats, the new side slowdown times as slow.
func (m machine) run(r *rand.Rand, slowdown float64) *results.Summary {
	s := &results.Summary{}
	load := r.NormFloat64() * m.wander
	trials := 2 * cmp.Or(m.repeats, 6)
	bumped := r.IntN(trials)
	for i := range trials {
		slow := r.NormFloat64()*m.jitter + load + m.cold*math.Exp(-float64(i)/2.5)
		load = 0.85*load + 0.53*m.wander*r.NormFloat64()
		if r.Float64() < m.spoilt {
			slow += 0.1 + 0.4*r.Float64()
		}
		if i == bumped {
			slow += m.bump
		}
		variant := "old"
		if (i+1)/2%2 == 1 {
			variant, slow = "new", slow+math.Log(slowdown)
		}
		t := trial("driver", 500*math.Exp(-slow))
		t.Variant, t.Repeat = variant, i/2+1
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
	const comparisons = 1000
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

func TestRepeatsTellASlowdownFromNoise(t *testing.T) {
	for _, test := range []struct {
		name string
		machine
		// passes is the least share of identical code to pass, and catches of a 20% slowdown to fail.
		passes, catches float64
	}{
		{"quiet", machine{jitter: 0.02, tail: 0.15}, 0.98, 0.99},
		{"noisy tail", machine{jitter: 0.03, tail: 0.3}, 0.95, 0.99},
		{"one disturbed repeat", machine{jitter: 0.03, tail: 0.2, bump: 0.25}, 0.95, 0.95},
		{"cold start", machine{jitter: 0.04, tail: 0.3, cold: 0.4}, 0.95, 0.95},
		{"jittery", machine{jitter: 0.06, tail: 0.3}, 0.93, 0.95},
		{"wandering load", machine{jitter: 0.04, tail: 0.3, wander: 0.1}, 0.93, 0.95},
		// One run in eight has two spoilt repeats, and one in twenty a new one that is an outlier.
		{"spoilt repeats", machine{jitter: 0.04, tail: 0.3, spoilt: 0.05}, 0.8, 0.88},
		{"spoilt repeats of ten", machine{jitter: 0.04, tail: 0.3, spoilt: 0.05, repeats: 10}, 0.9, 0.95},
	} {
		t.Run(test.name, func(t *testing.T) {
			if same := test.shares(t, 1); same[checker.Fail] > 0.02 || same[checker.Pass] < test.passes {
				t.Errorf("identical code: %v, want at most 0.02 to fail and at least %v to pass", same, test.passes)
			}
			if slower := test.shares(t, 1.2); slower[checker.Fail] < test.catches || slower[checker.Pass] > 0.02 {
				t.Errorf("20%% slower: %v, want at least %v to fail and at most 0.02 to pass", slower, test.catches)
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

func TestTheIntervalCoversNineInTen(t *testing.T) {
	// The share of so many has a standard error of 0.002.
	const comparisons = 20_000
	for _, paired := range []bool{true, false} {
		for _, repeats := range []int{4, 6, 10} {
			t.Run(fmt.Sprintf("paired %v, %d repeats", paired, repeats), func(t *testing.T) {
				r, covered := rand.New(rand.NewPCG(3, 4)), 0
				rows := func() results.Row { return side("", make([]float64, repeats), nil).Rows()[0] }
				p := pair{rows(), rows()}
				for range comparisons {
					for i := range repeats {
						load := 0.0
						if paired {
							load = 0.02 * r.NormFloat64()
						}
						p.before[i].Throughput = 500 * math.Exp(load+0.05*r.NormFloat64())
						p.after[i].Throughput = 500 * math.Exp(load+0.05*r.NormFloat64())
					}
					if d := (judge{0.1, 1, paired}).change(rules[0], p).Delta; d.Low <= 0 && d.High >= 0 {
						covered++
					}
				}
				share := float64(covered) / comparisons
				t.Logf("covered %.4f", share)
				if share < 0.89 || share > 0.91 {
					t.Error("want 0.89 to 0.91")
				}
			})
		}
	}
}
