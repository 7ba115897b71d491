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
	reads := s.Verb == script.Read
	if s.Who == script.Crowd {
		p.crowdIn(ctx, s.Key, reads)
		return nil
	}
	// A release, or a cancelled acquire, may take as long as the client's timeouts.
	if !p.await(ctx, 2*p.Lease, func() bool { return p.idle(s.worker) || p.reenters(s) }) {
		p.miss(s, fmt.Sprintf("%s was still %s", s.Who, p.phase(s.worker)))
		return nil
	}
	if p.reenters(s) {
		p.awaitMove(ctx, s, func() { p.Clients.Reenter(s.worker) })
		return nil
	}
	free := !p.hammering && p.hasRoom(s.Key, reads)
	p.askTo(s.worker, s.Key, reads)
	if free && p.awaitUnfaulted(ctx, func() bool { return p.granted(s.worker) }) {
		return nil
	}
	p.settle(ctx)
	return nil
}

// hasRoom says that nobody who wants the key is in the way of one more.
func (p *player) hasRoom(key string, reads bool) bool {
	rivals := len(p.ballast)
	for _, other := range p.others() {
		if p.wants(other, key) && (!reads || !p.asks[other].reads) {
			rivals++
		}
	}
	return rivals < max(1, p.Permits)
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
	// reads is its side, and released says that a step has had it let go.
	reads, released bool
}

func (p *player) ask(worker int, key string) { p.askTo(worker, key, false) }

func (p *player) askTo(worker int, key string, reads bool) {
	if !slices.Contains(p.keysUsed, key) {
		p.keysUsed = append(p.keysUsed, key)
	}
	p.asks[worker] = ask{key: key, at: time.Now(), grants: p.grants(worker), reads: reads}
	p.Clients.Keep(worker, true)
	if reads {
		p.Clients.AdmitReader(worker, key)
	} else {
		p.Clients.Admit(worker, key)
	}
}

func (p *player) editAsk(worker int, edit func(*ask)) {
	a := p.asks[worker]
	edit(&a)
	p.asks[worker] = a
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
	p.await(ctx, 2*p.Lease, func() bool { return !p.nesting(s.worker) })
	if p.depth(s.worker) > 1 {
		p.awaitMove(ctx, s, func() { p.Clients.Leave(s.worker) })
		return nil
	}
	if p.asks[s.worker].released && p.Model != reentrant {
		p.miss(s, fmt.Sprintf("%s had released the lock already", s.Who))
		return nil
	}
	p.editAsk(s.worker, func(a *ask) { a.released = true })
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
func (p *player) crowdIn(ctx context.Context, key string, reads bool) {
	if p.hammering {
		p.keep(p.Crowd, true)
		return
	}
	for _, worker := range p.Crowd[:min(len(p.Crowd), p.crowdSize)] {
		if p.idle(worker) {
			p.askTo(worker, key, reads)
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
