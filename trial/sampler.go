package trial

import (
	"context"
	"time"

	"lockbench/cluster"
	"lockbench/history"
)

// Reading the counters costs the servers a few milliseconds, so it is done more
// often only where short calms between faults call for it.
const (
	sampleEvery            = 2 * time.Second
	sampleEveryUnderFaults = 400 * time.Millisecond
)

// sampler records the servers' counters, and the elections that reset them.
type sampler struct {
	*recording
	series   int
	previous []cluster.Counters
	// led says that a leader has been seen. The user's addresses may not reach one.
	led    bool
	leader int
}

func (s *sampler) run(ctx context.Context) {
	period := sampleEvery
	if !s.plan.Empty() {
		period = sampleEveryUnderFaults
	}
	for {
		if sleepUntil(ctx, time.Now().Add(period)); ctx.Err() != nil {
			return
		}
		s.sample(ctx)
	}
}

func (s *sampler) sample(ctx context.Context) {
	if s.subject.Service == nil {
		return
	}
	counters, countErr := s.site.cluster.Counters(ctx)
	if countErr == nil {
		// The stamp must follow the reading at once, as grants are counted up to it.
		s.recordReading(counters)
	}
	leader, err := s.site.cluster.Leader(ctx)
	if ctx.Err() != nil {
		return
	}
	elected := s.led && (err != nil || leader != s.leader)
	if elected {
		s.note(history.Election, history.Info, nil)
	}
	if elected || countErr != nil {
		s.series++
	}
	if err == nil {
		s.led, s.leader = true, leader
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
