package mylock

import (
	"testing"
	"time"

	"lockbench/cluster/redis"
	"lockbench/locktest"
)

// This lock survives clients that die. Take the edit away, and the test finds what it
// does not survive, such as a hold that outlasts the lease, and saves the script in testdata.
func TestLock(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a server")
	}
	locktest.Run(t, redis.Service{Durable: true}, New, func(s *locktest.Scenario) {
		s.Nemesis = []string{"kill-client"}
		s.Duration = 5 * time.Second // without this the search is whole, and takes a minute
	})
}

func BenchmarkLock(b *testing.B) {
	locktest.Benchmark(b, redis.Service{Durable: true}, New)
}
