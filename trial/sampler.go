package trial

import (
	"context"
	"sync"
	"time"

	"lockbench/cluster"
	"lockbench/history"
	"lockbench/internal/clock"
)

const (
	lookEvery = time.Second
	// looksPerReading keeps readings seldom: one costs ZooKeeper about 30 ms.
	looksPerReading = 10
	// shortestSampledCalm has enough handoffs for a ratio.
	shortestSampledCalm = 250 * time.Millisecond
)

// sampler records the servers' counters, and the elections that reset them.
type sampler struct {
	*recording

	sampling sync.Mutex
	series   int
	previous []cluster.Counters
	// led says that a leader has been seen. The user's addresses may not reach one.
	led    bool
	leader int
}

func (s *sampler) run(ctx context.Context) {
	for look := 1; ; look++ {
		if clock.Sleep(ctx, lookEvery); ctx.Err() != nil {
			return
		}
		s.look(ctx, look%looksPerReading == 0)
	}
}

// Calm reads the counters at both ends of a time between two faults.
func (s *sampler) Calm(ctx context.Context, length time.Duration) {
	end := time.Now().Add(length)
	if length >= shortestSampledCalm {
		s.sample(ctx)
		defer s.sample(ctx)
	}
	clock.Sleep(ctx, time.Until(end))
}

func (s *sampler) sample(ctx context.Context) { s.look(ctx, true) }

// look notes an election, and may also read the counters.
func (s *sampler) look(ctx context.Context, read bool) {
	if s.layout.Subject.Service == nil {
		return
	}
	s.sampling.Lock()
	defer s.sampling.Unlock()
	leader, err := s.site.Cluster.Leader(ctx)
	if ctx.Err() != nil {
		return
	}
	if s.led && (err != nil || leader != s.leader) {
		s.note(history.Election, history.Info, nil)
		s.series++
	}
	if err == nil {
		s.led, s.leader = true, leader
	}
	if !read {
		return
	}
	if counters, err := s.site.Cluster.Counters(ctx); err == nil {
		s.recordReading(counters)
	} else {
		s.series++
	}
}

func (s *sampler) recordReading(counters []cluster.Counters) {
	reset := false
	total := func(of func(cluster.Counters) *uint64) (sum *uint64) {
		for node := range counters {
			now := of(counters[node])
			if now == nil {
				continue
			}
			if sum == nil {
				sum = new(uint64)
			}
			*sum += *now
			if s.previous != nil {
				before := of(s.previous[node])
				reset = reset || before == nil || *now < *before
			}
		}
		return sum
	}
	reading := &history.Reading{
		Requests: total(func(c cluster.Counters) *uint64 { return c.Requests }),
		Wakeups:  total(func(c cluster.Counters) *uint64 { return c.Wakeups }),
		Bytes:    total(func(c cluster.Counters) *uint64 { return c.Bytes }),
	}
	if reset {
		s.series++
	}
	reading.Series, s.previous = s.series, counters
	s.note(history.Counters, history.Info, &history.Detail{Counters: reading})
}
