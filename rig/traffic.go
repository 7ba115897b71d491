package rig

import (
	"context"
	"sync"
	"time"

	"lockbench/history"
	"lockbench/link"
)

const (
	samplesPerLease = 8
	// The bounds keep a short lease cheap, and let a long one be judged in a short trial.
	shortestSample, longestSample = 25 * time.Millisecond, time.Second
)

// TrafficEvery is how often traffic is recorded, or 0 where no link could count it.
func (s *Site) TrafficEvery() time.Duration {
	if !s.Linked {
		return 0
	}
	return s.SampleEvery()
}

// SampleEvery is how often a play is worth a look.
func (s *Site) SampleEvery() time.Duration {
	return min(max(s.Config.Lease/samplesPerLease, shortestSample), longestSample)
}

// Traffic records what each client's link has carried.
type Traffic struct {
	clients *Clients
	every   time.Duration

	mu   sync.Mutex
	last int64 // when the stretch in hand began
}

// Run samples regularly, and takes its last sample when the context ends.
func (t *Traffic) Run(ctx context.Context) {
	if t.every == 0 {
		return
	}
	ticker := time.NewTicker(t.every)
	defer ticker.Stop()
	for running := true; running; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			running = false
		}
		t.Sample()
	}
}

// Sample ends the stretch in hand.
func (t *Traffic) Sample() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sample(0)
}

// Watch makes the time that wait takes a stretch of its own, and records it for
// so many of the first workers even if they were silent.
func (t *Traffic) Watch(workers int, wait func()) {
	if t.every == 0 {
		wait()
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sample(0)
	wait()
	t.sample(workers)
}

// sample leaves out silent clients, but for so many of the first.
func (t *Traffic) sample(always int) {
	journal, began := t.clients.Journal, t.last
	t.last = journal.Now()
	for worker, l := range t.clients.allLinks() {
		if l == nil {
			continue
		}
		sample := l.TakeSample()
		if sample == (link.Sample{}) && worker >= always {
			continue
		}
		now := journal.Now()
		exchange := &history.Exchange{Requests: sample.Requests, Replies: sample.Replies, SlowestNS: int64(sample.Slowest)}
		if !sample.Broken.IsZero() {
			// The history's clock was read first, so a break never seems later than what it caused.
			exchange.BrokenAt = max(1, now-int64(time.Since(sample.Broken)))
		}
		journal.Record(history.Event{
			Worker: worker, Op: history.Traffic, Type: history.Info, Waited: now - began, Detail: &history.Detail{Traffic: exchange},
		})
	}
}

// allLinks has each worker's link, or nil for one that has none yet.
func (c *Clients) allLinks() []*link.Link {
	c.mu.Lock()
	defer c.mu.Unlock()
	links := make([]*link.Link, 0, len(c.links))
	for worker, client := range c.links {
		for len(links) <= worker {
			links = append(links, nil)
		}
		links[worker] = client.Link
	}
	return links
}
