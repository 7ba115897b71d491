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

// Threads are all the workers of a worker's client, in order. They are not to be changed.
func (p *Pool) Threads(worker int) []int { return p.workers[worker].threads }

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
	p.admit(worker, request{key: p.named(name), mode: p.model.writes})
}

// AdmitReader is Admit for the read side.
func (p *Pool) AdmitReader(worker int, name string) {
	p.admit(worker, request{key: p.named(name), mode: history.Read})
}

func (p *Pool) named(name string) *key {
	if name == "" {
		return &p.keys[0]
	}
	return &key{name: name, tagged: p.load.Tag + name}
}

// admit passes over a worker that has died with another thread of its client.
func (p *Pool) admit(worker int, r request) {
	w := p.workers[worker]
	w.change(func() {
		if !w.silenced {
			w.admitted = &r
		}
	})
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

// MarkFrozen records that the process of a worker's client is about to be stopped or
// resumed. In between, none of its workers begins a call.
func (p *Pool) MarkFrozen(worker int, frozen bool) {
	event := history.Event{Op: history.Freeze, Type: history.OK}
	if frozen {
		event.Type = history.Invoke
	}
	for _, w := range p.threadsOf(worker) {
		w.change(func() {
			w.frozen = frozen
			w.recordLocked(w.phase, event)
		})
	}
}

func (p *Pool) threadsOf(id int) (threads []*worker) {
	for _, thread := range p.Threads(id) {
		threads = append(threads, p.workers[thread])
	}
	return threads
}

// Crash records that a worker's client dies, then calls kill. The lives of its workers
// end only after that, so that nothing they do on the way out reaches a server.
func (p *Pool) Crash(worker int, kill func() error) error {
	for _, w := range p.threadsOf(worker) {
		w.change(func() {
			w.recordLocked(idle, history.Event{Op: history.Crash, Type: history.Info})
			w.silenced, w.admitted = true, nil
		})
		defer w.endLife()
	}
	return kill()
}

// Revive gives the workers of a crashed client a new one.
func (p *Pool) Revive(ctx context.Context, worker int) error {
	threads := p.threadsOf(worker)
	for _, w := range threads {
		select {
		case <-w.ended:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if err := p.connect(ctx, threads); err != nil {
		return err
	}
	for _, w := range threads {
		p.spawn(w.loop)
	}
	return nil
}
