package benchmarks

import (
	"fmt"
	"testing"
	"time"

	"lockbench/results"
)

// BenchmarkCohort sets zk-cohort against Curator and zk.Lock at 256 workers, each sharing
// its clients alike, and against zk where there is nothing to share.
func BenchmarkCohort(b *testing.B) {
	c := warmServers(b, "zk-library")
	for _, perClient := range []int{1, 2, 8, 32, 128} {
		b.Run(fmt.Sprint(perClient, "-per-client"), func(b *testing.B) {
			l := load{workers: 256, perClient: perClient, warmup: 3 * time.Second, window: 3 * time.Second}
			names := []string{"zk-cohort", "zk", "zk-library", "curator"}
			trials := map[string]results.Row{}
			var contenders []func() float64
			for _, name := range names {
				contenders = append(contenders, func() float64 {
					t := harnessed(b, c, subject(name), l)
					trials[name] = append(trials[name], &t)
					return t.Throughput
				})
			}
			for i, ratio := range ratios(b, 4, contenders...) {
				name := names[i]
				if i > 0 {
					b.ReportMetric(ratio, "x-"+name)
				}
				b.ReportMetric(results.Median(trials[name].Values(results.P99))/1e6, "p99-ms/"+name)
				b.ReportMetric(results.Median(trials[name].Values(results.Unfairness)), "unfair/"+name)
			}
		})
	}
}
