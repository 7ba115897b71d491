package benchmarks

import (
	"fmt"
	"testing"

	"lockbench/cluster"
	"lockbench/results"
)

const rounds = 12

func BenchmarkHarness(b *testing.B) {
	for _, name := range []string{"zk", "redis-spin"} {
		b.Run(name, func(b *testing.B) {
			c := warmServers(b, name)
			for _, l := range []load{brief(1), brief(64)} {
				b.Run(fmt.Sprint(l.workers), func(b *testing.B) {
					b.ReportMetric(ratios(b, rounds,
						func() float64 { return harnessed(b, c, subject(name), l).Throughput },
						func() float64 { return float64(len(bare(b, c, name, l, false))) / l.window.Seconds() },
					)[1], "of-bare")
				})
			}
		})
	}
}

func BenchmarkMemory(b *testing.B) {
	var rates []float64
	for range 5 {
		rates = append(rates, harnessed(b, &cluster.Cluster{}, subject("memory"), brief(8)).Throughput)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(results.Median(rates), "acquisitions/s")
}

func BenchmarkLink(b *testing.B) {
	c := warmServers(b, "zk")
	for _, l := range []load{brief(1), brief(8), brief(64)} {
		b.Run(fmt.Sprint(l.workers), func(b *testing.B) {
			b.ReportMetric(ratios(b, rounds,
				func() float64 { return float64(results.Median(bare(b, c, "zk", l, true))) },
				func() float64 { return float64(results.Median(bare(b, c, "zk", l, false))) },
			)[1], "of-direct-p50")
		})
	}
}

func BenchmarkDriver(b *testing.B) {
	c := warmServers(b, "zk")
	driven := subject("zk")
	driven.Factory = nil
	b.ReportMetric(ratios(b, rounds,
		func() float64 { return harnessed(b, c, driven, brief(64)).Throughput },
		func() float64 { return harnessed(b, c, subject("zk"), brief(64)).Throughput },
	)[1], "of-in-process")
}
