package benchmarks

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"lockbench/results"
)

// BenchmarkTrend times bench trend, with its page, on a thousand runs of 1 and of 10 trials.
// Each is one real run with another time, label and throughput.
func BenchmarkTrend(b *testing.B) {
	bench := build(b)
	b.ReportMetric(0, "ns/op")
	for _, trials := range []int{1, 10} {
		dir, _ := bench.run(b, "--recipe=memory", "--warmup=0s", "--duration=100ms", "--repeat", fmt.Sprint(trials))
		s, root := must(results.Load(dir)), b.TempDir()
		for i := range 1000 {
			run := filepath.Join(root, fmt.Sprint(i))
			s.Started, s.Labels = s.Started.Add(time.Hour), map[string]string{"build": fmt.Sprint(i)}
			for j := range s.Trials {
				s.Trials[j].Throughput = 500 + 15*rand.NormFloat64()
				must(0, os.MkdirAll(filepath.Join(run, s.Trials[j].Dir), 0o755))
			}
			must(0, s.Save(run))
		}
		args := []string{"trend", root, "--html", filepath.Join(dir, "trend.html")}
		b.ReportMetric(seconds(5, func() time.Duration { return bench.time(b, args, inconclusive) }), fmt.Sprintf("s/%d-trials", trials))
	}
}
