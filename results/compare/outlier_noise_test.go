//go:build !race

// These simulations stay out of the race detector for the reason in noise_test.go.

package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"lockbench/checker"
	"lockbench/results"
)

// worsen has a way to make each metric some times as bad.
var worsen = map[string]func(t *results.Trial, times float64){
	"locks/s":  func(t *results.Trial, times float64) { t.Throughput /= times },
	"p50":      func(t *results.Trial, times float64) { t.AcquireNS.P50 = int64(float64(t.AcquireNS.P50) * times) },
	"p99":      func(t *results.Trial, times float64) { t.AcquireNS.P99 = int64(float64(t.AcquireNS.P99) * times) },
	"wake-ups": func(t *results.Trial, times float64) { *t.WakeupsPerHandoff *= times },
	"requests": func(t *results.Trial, times float64) { *t.RequestsPerHandoff *= times },
}

// worsened returns a side with a repeat for each factor, by which one metric is worse.
func worsened(metric string, factors []float64) Side {
	throughputs := slices.Repeat([]float64{500}, len(factors))
	s := side("", throughputs, func(t *results.Trial) { t.RequestsPerHandoff = new(5.0) })
	for i, times := range factors {
		worsen[metric](&s.Trials[i], times)
	}
	return s
}

// olds change an old side's factors, given the place of the new side's first outlier.
var olds = []func(factors []float64, outlier int){
	func([]float64, int) {},
	func(f []float64, outlier int) { f[outlier] *= 10; f[(outlier+1)%len(f)] *= 10 },
	func(f []float64, _ int) { f[0] *= 100 },
	func(f []float64, _ int) { scale(f[:len(f)/2], 10) },
	func(f []float64, _ int) { scale(f, 30) },
}

func scale(factors []float64, by float64) {
	for i := range factors {
		factors[i] *= by
	}
}

func TestANewSideWithOutliersNeverPasses(t *testing.T) {
	anyNoise, lowNoise := []float64{0, 0.03, 0.2, 1}, []float64{0, 0.03}
	for _, test := range []struct {
		outliers, repeats int
		times             float64
		noises            []float64
		// olds is how many of the old sides to try.
		olds int
	}{
		{1, 4, 10, anyNoise, len(olds)}, {1, 6, 10, anyNoise, len(olds)}, {2, 10, 10, anyNoise, len(olds)},
		{1, 20, 10, anyNoise, len(olds)}, {1, 100, 10, anyNoise, 2},
		{1, 6, 3, lowNoise, 1}, {2, 10, 3, lowNoise, 1}, {1, 20, 3, lowNoise, 1}, {1, 100, 3, lowNoise, 1},
	} {
		t.Run(fmt.Sprintf("%d of %d, %v times", test.outliers, test.repeats, test.times), func(t *testing.T) {
			r := rand.New(rand.NewPCG(5, 6))
			draw := func(n int, noise float64) (factors []float64) {
				for range n {
					factors = append(factors, math.Exp(noise*r.NormFloat64()))
				}
				return factors
			}
			step := 1
			if test.repeats > 10 {
				step = test.repeats/2 - 1
			}
			for _, noise := range test.noises {
				for at := 0; at <= test.repeats-test.outliers; at += step {
					for _, old := range olds[:test.olds] {
						was, is := draw(test.repeats, noise), draw(test.repeats-test.outliers, noise)
						old(was, at)
						outliers := slices.Repeat([]float64{test.times * results.Median(is)}, test.outliers)
						neverPasses(t, was, slices.Insert(is, at, outliers...))
					}
				}
			}
		})
	}
}

func neverPasses(t *testing.T, was, is []float64) {
	t.Helper()
	for metric := range worsen {
		for design, compare := range designs {
			if c := compare(t, worsened(metric, was), worsened(metric, is)); c.Verdict == checker.Pass {
				t.Fatalf("%s, %s, worse by %.2f and then by %.2f: %s", metric, design, was, is, text(t, c))
			}
		}
	}
}
