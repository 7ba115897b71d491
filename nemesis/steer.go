package nemesis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/script"
)

func (p *player) acquire(ctx context.Context, s step) error {
	if s.Who == script.Crowd {
		p.crowdIn(ctx, s.Key)
		return nil
	}
	// A release, or a cancelled acquire, may take as long as the client's timeouts.
	if !p.await(ctx, 2*p.Lease, func() bool { return p.idle(s.worker) }) {
		p.miss(s, fmt.Sprintf("%s was still %s", s.Who, p.phase(s.worker)))
		return nil
	}
	free := !p.hammering && !slices.ContainsFunc(p.others(), func(other int) bool { return p.wants(other, s.Key) })
	p.ask(s.worker, s.Key)
	if free && p.awaitUnfaulted(ctx, func() bool { return p.granted(s.worker) }) {
		return nil
	}
	p.settle(ctx)
	return nil
}

// awaitUnfaulted waits for what a lock does promptly unless a fault is in its way,
// however busy the machine. It says whether that came, with no fault in force.
func (p *player) awaitUnfaulted(ctx context.Context, done func() bool) bool {
	faulted := func() bool { return len(p.inForce(anyFault)) > 0 }
	return p.await(ctx, p.Lease, func() bool { return faulted() || done() }) && !faulted()
}

// ask is a worker's request for a key, with how often it had been granted one by then.
type ask struct {
	key    string
	at     time.Time
	grants int
}

func (p *player) ask(worker int, key string) {
	if !slices.Contains(p.keysUsed, key) {
		p.keysUsed = append(p.keysUsed, key)
	}
	p.asks[worker] = ask{key, time.Now(), p.grants(worker)}
	p.Clients.Keep(worker, true)
	p.Clients.Admit(worker, key)
}

func (p *player) release(ctx context.Context, s step) error {
	if s.Who == script.Crowd {
		p.stopHammering()
		p.keep(p.Crowd, false)
		p.settle(ctx)
		return nil
	}
	if !p.awaitGrant(ctx, s) {
		return nil
	}
	p.Clients.Keep(s.worker, false)
	p.await(ctx, p.Lease, func() bool { return p.phase(s.worker) != history.Holding })
	p.awaitUnfaulted(ctx, func() bool { return p.idle(s.worker) })
	p.settle(ctx)
	return nil
}

// awaitGrant gives a client's turn the time to come. It may have been told of a
// loss since, and released.
func (p *player) awaitGrant(ctx context.Context, s step) bool {
	p.await(ctx, p.Lease, func() bool { return p.granted(s.worker) || p.idle(s.worker) })
	if !p.granted(s.worker) {
		p.miss(s, fmt.Sprintf("%s had not been granted the lock", s.Who))
	}
	return p.granted(s.worker)
}

// crowdIn has the crowd ask for the lock, if it is not at it already, and keep it.
func (p *player) crowdIn(ctx context.Context, key string) {
	if p.hammering {
		p.keep(p.Crowd, true)
		return
	}
	for _, worker := range p.Crowd[:min(len(p.Crowd), p.crowdSize)] {
		if p.idle(worker) {
			p.ask(worker, key)
		}
	}
	p.settle(ctx)
}

func (p *player) hammer(context.Context, step) error {
	p.hammering = true
	for _, worker := range p.Crowd {
		p.Clients.Keep(worker, false)
		p.Clients.Park(worker, false)
	}
	return nil
}

func (p *player) stopHammering() {
	p.hammering = false
	for _, worker := range p.Crowd {
		p.Clients.Park(worker, true)
	}
}

func (p *player) keep(workers []int, on bool) {
	for _, worker := range workers {
		p.Clients.Keep(worker, on)
	}
}
