package benchmarks

import (
	"fmt"
	"testing"
	"time"

	"lockbench/catalog"
	"lockbench/cluster"
	"lockbench/cluster/redis"
	"lockbench/internal/testbed"
	recipes "lockbench/lock/redis"
	"lockbench/locktest"
)

const shortTrial = 500 * time.Millisecond

// reportOverhead reports what a trial takes beyond its duration, with the usual
// number of workers and with ten times as many.
func reportOverhead(b *testing.B, trial func(workers int) time.Duration) {
	b.ReportMetric(0, "ns/op")
	for _, workers := range []int{8, 80} {
		b.ReportMetric(seconds(3, func() time.Duration { return trial(workers) - shortTrial }), fmt.Sprintf("s/%d-workers", workers))
	}
}

func BenchmarkOverhead(b *testing.B) {
	bench := build(b)
	measure := func(runtime cluster.Runtime, names ...string) {
		for _, name := range names {
			b.Run(runtime.Name()+"/"+name, func(b *testing.B) {
				testbed.Require(b, must(catalog.Find(name)).Service, runtime)
				reportOverhead(b, func(workers int) time.Duration {
					_, took := bench.run(b, "--recipe", name, "--runtime", runtime.Name(), "--workers", fmt.Sprint(workers), "--duration", shortTrial.String())
					return took
				})
			})
		}
	}
	backends := []string{"zk", "redis-fenced", "redlock", "pg-advisory", "mysql-get-lock", "etcd"}
	measure(testbed.Local, append(backends, "curator", "kazoo", "redis-py")...)
	measure(testbed.Docker, backends...)
}

func BenchmarkLocktest(b *testing.B) {
	reportOverhead(b, func(workers int) time.Duration {
		start := time.Now()
		locktest.Run(b, redis.Service{Durable: true}, recipes.NewFenced, func(s *locktest.Scenario) {
			s.Nemesis, s.Workers, s.Duration = nil, []int{workers}, shortTrial
		})
		return time.Since(start)
	})
}
