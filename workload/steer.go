package workload

import (
	"context"
	"math"
	"time"

	"lockbench/history"
	"lockbench/internal/stacks"
	"lockbench/lock"
)

// Count is the number of workers, without the probe's.
func (p *Pool) Count() int { return p.load.Workers }

// State says what a worker is doing, which is empty if it wants nothing, and
// how often it has been granted a key.
func (p *Pool) State(worker int) (phase history.Phase, grants int) {
	w := p.workers[worker]
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.admitted != nil && w.phase == idle {
		return history.Waiting, w.grants
	}
	return w.phase, w.grants
}

// Client is a worker's latest, with the label of its goroutines in this process.
func (p *Pool) Client(worker int) (lock.Locker, stacks.Label) {
	w := p.workers[worker]
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.locker, w.label
}

// GivenUp counts a worker's requests that have ended with no grant.
func (p *Pool) GivenUp(worker int) int {
	w := p.workers[worker]
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.givenUp
}

// Changed yields when the State of some worker may have changed.
func (p *Pool) Changed() <-chan struct{} { return p.changed }

func (p *Pool) signal() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// Unlimited lets holds last as long as the load says.
const Unlimited = time.Duration(math.MaxInt64)

// LimitHolds cuts short the holds that are not kept, also those under way.
func (p *Pool) LimitHolds(longest time.Duration) {
	p.longestHold.Store(int64(longest))
	for _, w := range p.workers {
		w.change(func() {})
	}
}

// Focus sends all new requests to one key, so that workers meet.
func (p *Pool) Focus(on bool) { p.focused.Store(on) }

// Park stops a worker from beginning requests. One under way goes on.
func (p *Pool) Park(worker int, on bool) {
	w := p.workers[worker]
	w.change(func() { w.parked = on })
}

// Admit has a parked worker make one request, now and with no timeout, for the
// key of that name or, if it is empty, for the first.
func (p *Pool) Admit(worker int, name string) {
	w, wanted := p.workers[worker], &p.keys[0]
	if name != "" {
		wanted = &key{name: name}
	}
	w.change(func() { w.admitted = wanted })
}

// Keep has a worker go on holding whatever it is granted, unless it is told
// that it has lost it.
func (p *Pool) Keep(worker int, on bool) {
	w := p.workers[worker]
	w.change(func() { w.keeping = on })
}

// Cancel gives up a worker's request, and says whether one was waiting.
func (p *Pool) Cancel(worker int) (waiting bool) {
	w := p.workers[worker]
	w.change(func() {
		if waiting = w.phase == history.Waiting && w.giveUp != nil; waiting {
			w.giveUp()
		}
	})
	return waiting
}

// MarkFrozen records that a worker's process is about to be stopped or resumed.
// In between, the worker begins no call.
func (p *Pool) MarkFrozen(worker int, frozen bool) {
	w := p.workers[worker]
	event := history.Event{Op: history.Freeze, Type: history.OK}
	if frozen {
		event.Type = history.Invoke
	}
	w.change(func() {
		w.frozen = frozen
		w.recordLocked(w.phase, event)
	})
}

// Crash records that a worker dies, then calls kill. The worker's life ends
// only after that, so that nothing it does on the way out reaches a server.
func (p *Pool) Crash(worker int, kill func() error) error {
	w := p.workers[worker]
	w.change(func() {
		w.recordLocked(idle, history.Event{Op: history.Crash, Type: history.Info})
		w.silenced, w.admitted = true, nil
	})
	defer w.endLife()
	return kill()
}

// Revive gives a crashed worker a new client.
func (p *Pool) Revive(ctx context.Context, worker int) error {
	w := p.workers[worker]
	select {
	case <-w.ended:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := p.connect(ctx, p.workers[worker:worker+1]); err != nil {
		return err
	}
	p.spawn(w.loop)
	return nil
}
