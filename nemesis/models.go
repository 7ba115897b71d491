package nemesis

import (
	"context"
	"fmt"
	"slices"

	"lockbench/history"
	"lockbench/script"
)

// ModelClients is what the nemesis needs of the workers of a lock that is more than a mutex.
type ModelClients interface {
	// AdmitReader is Admit for the read side.
	AdmitReader(worker int, key string)
	// Reenter, Leave and Downgrade are a holder's moves. The last says whether the lock has it.
	Reenter(worker int)
	Leave(worker int)
	Downgrade(worker int) bool
	// Depth says how many holds a worker has, and whether it has yet to finish a move.
	Depth(worker int) (holds int, moving bool)
	// Observe has a worker ask who leads, and Observations counts the answers.
	Observe(worker int, key string)
	Observations(worker int) int
}

// model is what a kind of lock adds to a mutex. Every script for a mutex plays on it too.
type model struct {
	// verbs are for this model alone.
	verbs []script.Verb
	// proof shows what sets it apart, in rounds, and clients is how many they need.
	proof   []round
	clients int
}

// A round is played by two idle workers or more, which are served afterwards.
type round func(p *player, ctx context.Context, key string, workers []int)

const (
	reentrant = "reentrant"
	readWrite = "rw"
)

var models = map[string]model{
	reentrant: {proof: []round{(*player).proveReentry}},
	readWrite: {
		verbs: []script.Verb{script.Read, script.Write, script.Downgrade},
		proof: []round{(*player).proveReaders, (*player).proveWriter, (*player).proveDowngrade}, clients: 3,
	},
	"semaphore": {proof: []round{(*player).provePermits}},
	"election": {
		verbs: []script.Verb{script.Campaign, script.Resign, script.Observe},
		proof: []round{(*player).proveObserver},
	},
}

// modelOf is empty for a verb that every model has.
func modelOf(verb script.Verb) string {
	for name, m := range models {
		if slices.Contains(m.verbs, verb) {
			return name
		}
	}
	return ""
}

func (p *player) depth(worker int) int {
	holds, _ := p.Clients.Depth(worker)
	return holds
}

// nesting says that a holder is in a move, other than its last release.
func (p *player) nesting(worker int) bool {
	holds, moving := p.Clients.Depth(worker)
	return moving && (holds > 1 || p.phase(worker) != history.Releasing)
}

// moved waits for the end of a holder's move, and says whether it then has so many holds.
func (p *player) moved(ctx context.Context, worker, holds int) bool {
	return p.await(ctx, p.patience(), func() bool { return !p.nesting(worker) }) && p.depth(worker) == holds
}

// awaitMove is for a step, which a fault may hold up. One that fails with no fault could not happen.
func (p *player) awaitMove(ctx context.Context, s step, order func()) {
	failures := p.Clients.GivenUp(s.worker)
	order()
	if p.awaitUnfaulted(ctx, func() bool { return !p.nesting(s.worker) }) && p.Clients.GivenUp(s.worker) > failures {
		p.miss(s, fmt.Sprintf("the lock refused %s", s.Who))
	}
	p.settle(ctx)
}

// reenters says that an acquire is that of a holder, which enters the lock again.
func (p *player) reenters(s step) bool {
	asked := p.asks[s.worker]
	return p.Model == reentrant && p.phase(s.worker) == history.Holding && asked.key == s.Key && !asked.released
}

func (p *player) proveReentry(ctx context.Context, key string, workers []int) {
	holder := workers[0]
	if !p.take(ctx, key, false, holder) {
		return
	}
	if p.Clients.Reenter(holder); !p.moved(ctx, holder, 2) {
		return
	}
	if p.Clients.Leave(holder); p.moved(ctx, holder, 1) {
		p.challenge(ctx, key, false, workers[1])
	}
}

func (p *player) downgrade(ctx context.Context, s step) error {
	if p.awaitGrant(ctx, s) {
		p.editAsk(s.worker, func(a *ask) { a.reads = true })
		p.awaitMove(ctx, s, func() { p.Clients.Downgrade(s.worker) })
	}
	return nil
}

// withReader has a read where it would have written. Beside writers, that changes no step's meaning.
func withReader(s script.Script) script.Script {
	s.Steps = slices.Clone(s.Steps)
	for i, step := range s.Steps {
		if step.Who == "a" && step.Verb == script.Acquire {
			s.Steps[i].Verb = script.Read
		}
	}
	return s
}

func (p *player) proveReaders(ctx context.Context, key string, workers []int) {
	if p.take(ctx, key, true, workers[:2]...) && len(workers) > 2 {
		p.challenge(ctx, key, false, workers[2])
	}
}

func (p *player) proveWriter(ctx context.Context, key string, workers []int) {
	if p.take(ctx, key, false, workers[0]) {
		p.challenge(ctx, key, true, workers[1])
	}
}

// proveDowngrade has a writer wait already, as that one is the likeliest to get in between.
func (p *player) proveDowngrade(ctx context.Context, key string, workers []int) {
	if !p.take(ctx, key, false, workers[0]) {
		return
	}
	p.challenge(ctx, key, false, workers[1])
	failures := p.Clients.GivenUp(workers[0])
	if p.Clients.Downgrade(workers[0]) && p.moved(ctx, workers[0], 1) {
		p.challenge(ctx, key, false)
	}
	if p.Clients.GivenUp(workers[0]) > failures {
		p.miss(p.ending, "the lock refused a downgrade")
	}
}

func (p *player) provePermits(ctx context.Context, key string, workers []int) {
	if len(workers) >= p.Permits && p.take(ctx, key, false, workers[:p.Permits]...) {
		p.challenge(ctx, key, false, workers[p.Permits:min(len(workers), p.Permits+1)]...)
	}
}

func (p *player) observe(ctx context.Context, s step) error {
	if !p.await(ctx, 2*p.Lease, func() bool { return p.idle(s.worker) }) {
		p.miss(s, fmt.Sprintf("%s was still %s", s.Who, p.phase(s.worker)))
		return nil
	}
	answers := p.Clients.Observations(s.worker)
	p.Clients.Observe(s.worker, s.Key)
	if p.awaitUnfaulted(ctx, func() bool { return p.idle(s.worker) }) && p.Clients.Observations(s.worker) == answers {
		p.miss(s, fmt.Sprintf("%s got no answer", s.Who))
	}
	p.settle(ctx)
	return nil
}

// proveObserver has another ask who leads, twice as it may lag.
func (p *player) proveObserver(ctx context.Context, key string, workers []int) {
	if !p.take(ctx, key, false, workers[0]) {
		return
	}
	for range 2 {
		p.Clients.Observe(workers[1], key)
		p.await(ctx, p.patience(), func() bool { return p.idle(workers[1]) })
		p.settle(ctx)
	}
}
