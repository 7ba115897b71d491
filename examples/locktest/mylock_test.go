package mylock

import (
	"testing"

	"lockbench/cluster/redis"
	"lockbench/locktest"
)

// This lock survives clients that die. Take the edit away, and the test shows
// what it does not survive: any hold that outlasts the lease.
func TestLock(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a server")
	}
	locktest.Run(t, redis.Service{Durable: true}, New, func(s *locktest.Scenario) {
		s.Nemesis = []string{"kill-client"}
	})
}

func BenchmarkLock(b *testing.B) {
	locktest.Benchmark(b, redis.Service{Durable: true}, New)
}
