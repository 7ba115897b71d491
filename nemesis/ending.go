package nemesis

import (
	"context"
	"slices"

	"lockbench/history"
)

// end is how every script ends. Any activity could clear away an orphan or wake a
// forgotten waiter, so those who wait are served with no new arrivals. Then a
// bystander has to get the lock while the victims stay quiet, and then each victim.
func (p *player) end(ctx context.Context) error {
	p.disarm(func(*aim) bool { return true })
	p.stopHammering()
	p.provokeCuts(ctx)
	faults, victims := p.inForce(anyFault), p.victimsSoFar()
	// A clock stays as it is until the wave is over: to set it back would be one more step.
	stepped := func(f *fault) bool { return f.spec == Spec{Clock, Client} }
	if err := p.heal(ctx, slices.DeleteFunc(slices.Clone(faults), stepped)); err != nil {
		return err
	}
	p.awaitCancels(ctx, faults)
	p.linger(ctx, victims)
	p.ballast = nil
	p.keep(p.others(), false)
	if err := p.finish(ctx, faults); err != nil {
		return err
	}
	if err := p.Clients.Drain(ctx); err != nil {
		return err
	}
	if len(p.keysUsed) == 0 {
		p.keysUsed = []string{""}
	}
	for _, key := range slices.Clone(p.keysUsed) {
		if err := p.takeTurns(ctx, key, victims); err != nil {
			return err
		}
	}
	// A run has done this at its start. But only a full semaphore shows a permit that was lost since.
	if !p.RecordsSteps && p.Permits == 0 {
		return nil
	}
	if err := p.meetSides(ctx, p.keysUsed[0]); err != nil {
		return err
	}
	return p.prove(ctx, p.keysUsed[0])
}

// linger keeps the holders holding for a while, which is when a stale grant or a
// late release does its harm. Then the victims let go, and the others hold on.
func (p *player) linger(ctx context.Context, victims []int) {
	all := p.others()
	held := func(workers []int) bool { return p.someone(history.Holding, workers) }
	if !p.someone(history.Waiting, all) && !p.someone(history.Releasing, all) && len(slices.DeleteFunc(all, p.idle)) < 2 {
		return // there is nobody to collide with
	}
	if p.settle(ctx); held(p.others()) {
		sleep(ctx, p.Lease/10)
	}
	spared := p.others(victims...)
	if !held(spared) || !held(victims) && !p.someone(history.Releasing, victims) {
		return
	}
	p.keep(victims, false)
	p.await(ctx, p.Lease/2, func() bool { return !held(victims) && !p.someone(history.Releasing, victims) })
	sleep(ctx, p.Lease/10)
}

// takeTurns has a bystander take the key alone. Each victim then asks for it while
// the one before still holds it, so that every play has seen the lock exclude.
func (p *player) takeTurns(ctx context.Context, key string, victims []int) error {
	// Two threads of a client stand for all, of which a run may have thousands.
	turns := slices.DeleteFunc(slices.Clone(victims), func(worker int) bool {
		return !p.RecordsSteps && slices.Index(p.Clients.Threads(worker), worker) > 1
	})
	own := len(turns)
	for _, bystander := range slices.Backward(p.others(victims...)) {
		if len(turns) > own && len(turns) > 1 {
			break
		}
		turns = slices.Insert(turns, 0, bystander)
	}
	for i, worker := range turns {
		if slices.Contains(p.killed, worker) {
			p.killed = slices.DeleteFunc(p.killed, func(dead int) bool { return p.first(dead) == p.first(worker) })
			// A process may take long to start, and nobody is to hold meanwhile.
			if err := p.serveAll(ctx); err != nil {
				return err
			}
			if err := p.Clients.Revive(ctx, worker); err != nil {
				return err
			}
			return p.takeTurns(ctx, key, victims)
		}
		if err := p.takeOver(ctx, worker, key, turns[:i]); err != nil {
			return err
		}
	}
	return p.serveAll(ctx)
}

// takeOver has a worker ask for the key, and then those before it let go. It is left
// holding, unless the lock is slow every time.
func (p *player) takeOver(ctx context.Context, worker int, key string, before []int) error {
	const tries = 2 // the first may have to wait for what a fault left behind to expire
	for range tries {
		p.ask(worker, key)
		if p.someone(history.Holding, before) {
			p.settle(ctx)
		}
		if p.keep(before, false); p.await(ctx, p.Lease, func() bool { return p.granted(worker) }) {
			return nil
		}
		if err := p.serveAll(ctx); err != nil { // which tells a slow lock from a stuck one
			return err
		}
	}
	return nil
}

func (p *player) serveAll(ctx context.Context) error {
	p.keep(p.others(), false)
	return p.Clients.Drain(ctx)
}

// abandon undoes all that is left of a play, also after an error or an interruption.
func (p *player) abandon(ctx context.Context) error {
	p.disarm(func(*aim) bool { return true })
	faults := p.inForce(anyFault)
	for _, f := range faults {
		if !f.healed && f.undo != nil {
			f.undo()
		}
	}
	err := p.Wave.Leave(ctx)
	p.ballast = nil
	p.keep(p.others(), false)
	p.recordEnds(faults)
	for _, a := range p.aims {
		a.dismantle()
	}
	return err
}
