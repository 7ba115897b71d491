package benchmarks

import (
	"fmt"
	"testing"
	"time"

	"lockbench/results"
)

// BenchmarkHandoff warms each trial up for as long as Curator's new JVM needs,
// and for the slowest queue to go round.
func BenchmarkHandoff(b *testing.B) {
	c := warmServers(b, "zk-library")
	for _, l := range []load{
		{workers: 1, warmup: 2 * time.Second, window: 2 * time.Second},
		{workers: 64, latency: time.Millisecond, warmup: 3 * time.Second, window: 2 * time.Second},
		{workers: 256, warmup: 3 * time.Second, window: 3 * time.Second},
		{workers: 1024, warmup: 10 * time.Second, window: 6 * time.Second},
	} {
		b.Run(fmt.Sprintf("%d/latency=%v", l.workers, l.latency), func(b *testing.B) {
			bytes := map[string][]float64{}
			throughput := func(name string) func() float64 {
				return func() float64 {
					t := harnessed(b, c, subject(name), l)
					if t.BytesPerHandoff != nil {
						bytes[name] = append(bytes[name], *t.BytesPerHandoff)
					}
					return t.Throughput
				}
			}
			of := ratios(b, 4, throughput("zk-handoff"), throughput("zk-library"), throughput("curator"))
			b.ReportMetric(of[1], "x-zk-library")
			b.ReportMetric(of[2], "x-curator")
			for name, figures := range bytes {
				b.ReportMetric(results.Median(figures), "B/"+name)
			}
		})
	}
}
