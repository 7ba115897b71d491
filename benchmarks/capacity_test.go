package benchmarks

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"lockbench/results"
)

// BenchmarkCapacity asks how far an answer can be trusted: whether five searches agree, and how
// many of ten plain runs meet the target at 0.8 of their median and miss it at 1.25.
// It needs a quiet machine, and about 8 minutes a lock.
func BenchmarkCapacity(b *testing.B) {
	const searches, runs, target = 5, 10, 50 * time.Millisecond
	bench := build(b)
	for _, recipe := range []string{"redis-fenced", "zk"} {
		b.Run(recipe, func(b *testing.B) {
			var answers []float64
			var longest time.Duration
			for range searches {
				dir := filepath.Join(b.TempDir(), "run")
				longest = max(longest, bench.time(b, []string{"capacity", "--recipe", recipe, "--p99", target.String(), "--out", dir}, inconclusive))
				found := must(results.Load(dir)).Trials[0]
				if found.Capacity == nil {
					b.Fatalf("no answer: %v", found.Doubts)
				}
				answers = append(answers, *found.Capacity)
			}
			answer := results.Median(answers)
			met := func(share float64) (n float64) {
				for range runs {
					dir, _ := bench.run(b, "--recipe", recipe, "--rate", fmt.Sprint(share*answer))
					if must(results.Load(dir)).Trials[0].Meets(target) {
						n++
					}
				}
				return n
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(answer, "locks/s")
			b.ReportMetric(longest.Seconds(), "s-longest-search")
			b.ReportMetric(100*(slices.Max(answers)-slices.Min(answers))/answer, "%-spread")
			b.ReportMetric(met(0.8), "of-10-met-at-0.8")
			b.ReportMetric(runs-met(1.25), "of-10-missed-at-1.25")
		})
	}
}
