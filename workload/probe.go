package workload

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"lockbench/history"
	"lockbench/internal/clock"
)

// ErrStuck says that workers which want the lock are not getting it. Whether
// that is the lock's fault is for the checker to say.
var ErrStuck = errors.New("the workers are stuck")

// One client of the probe takes about keysPerProbe keys.
const keysPerProbe, mostProbes = 64, 32

// Looking at manyWorkers after each of their events would slow them.
const manyWorkers = 32

// CatchUp waits until an open loop has begun the requests that are due by now,
// or the limit has passed. Left out, the backlog of a late stall would vanish
// from the figures.
func (p *Pool) CatchUp(ctx context.Context, limit time.Duration) {
	schedule := p.schedule.Load()
	due := schedule.dueBy(p.recorder.Now())
	clock.Await(ctx, limit, func() bool { return schedule.begun.Load() >= due })
}

// Drain parks every worker and waits until all have been served. It gives up
// when nothing has moved for as long as patience.
func (p *Pool) Drain(ctx context.Context, patience time.Duration) error {
	for worker := range p.workers {
		p.Park(worker, true)
	}
	return p.awaitIdle(ctx, patience, func() bool { return true })
}

// Probe has fresh clients take every key that was used. It follows Drain and
// comes before any client is closed, since that could clear away an orphan.
func (p *Pool) Probe(ctx context.Context, patience time.Duration) error {
	used := make(chan *key, len(p.keys))
	for i := range p.keys {
		if p.keys[i].used.Load() {
			used <- &p.keys[i]
		}
	}
	close(used)

	first := len(p.workers)
	for range min(1+len(used)/keysPerProbe, mostProbes) {
		p.addWorker()
	}
	probes := p.workers[first:]
	if err := p.connect(ctx, probes); err != nil {
		return err
	}
	var finished atomic.Int64
	for _, w := range probes {
		p.spawn(func() {
			for key := range used {
				if w.ctx.Err() == nil {
					w.serve(request{key: key, mode: p.model.writes})
				}
			}
			finished.Add(1)
			p.signal()
		})
	}
	return p.awaitIdle(ctx, patience, func() bool { return int(finished.Load()) == len(probes) })
}

func (p *Pool) awaitIdle(ctx context.Context, patience time.Duration, finished func() bool) error {
	poll := time.NewTicker(patience / 50)
	defer poll.Stop()
	lastGrants, moved := 0, time.Now()
	for {
		done := finished()
		busy, busyPhase, allGrants := 0, idle, 0
		for worker := range p.workers {
			phase, grants := p.State(worker)
			allGrants += grants
			if phase == history.Holding {
				moved = time.Now()
			}
			if phase != idle {
				busy, busyPhase = worker, phase
			}
		}
		switch {
		case done && busyPhase == idle:
			return nil
		case allGrants != lastGrants:
			lastGrants, moved = allGrants, time.Now()
		case time.Since(moved) > patience:
			return fmt.Errorf("%w: worker %d was still %s after %v in which nobody held the lock", ErrStuck, busy, busyPhase, patience)
		}
		select {
		case <-poll.C:
		case <-p.changed:
			if len(p.workers) > manyWorkers {
				clock.Sleep(ctx, time.Millisecond)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
