package nemesis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/internal/clock"
)

// cancelGrace is how long a message is kept from a call that has been cancelled. It
// comes when the call has returned, or is clearly waiting for it.
const cancelGrace = 50 * time.Millisecond

// cancel gives up an acquire, now or while one of its messages is in flight.
func (p *player) cancel(ctx context.Context, s step) error {
	if s.Nth > 0 {
		p.arm(s, func(a *aim) {
			p.unsettled.Add(1)
			defer p.unsettled.Add(-1)
			if p.giveUp(a.fault) {
				clock.Await(ctx, cancelGrace, func() bool { return p.idle(s.worker) })
			}
			a.trap.Clear()
		})
		return nil
	}
	if p.phase(s.worker) != history.Waiting {
		p.miss(s, fmt.Sprintf("%s was not waiting", s.Who))
		p.Clients.Keep(s.worker, false)
		return nil
	}
	p.giveUp(p.begin(s, "", always))
	p.await(ctx, p.settleLimit(), func() bool { return p.idle(s.worker) })
	p.settle(ctx)
	return nil
}

// giveUp is felt only if the acquire then ends with no grant: a driver may ignore it.
func (p *player) giveUp(f *fault) (waiting bool) {
	worker := f.step.worker
	before := p.Clients.GivenUp(worker)
	f.felt = func() bool { return p.Clients.GivenUp(worker) > before }
	f.unfelt = fmt.Sprintf("%s was not waiting", f.step.Who)
	if waiting = p.Clients.Cancel(worker); waiting {
		f.unfelt = "the acquire went on, or was granted all the same"
		p.Clients.Keep(worker, false)
	}
	return waiting
}

// awaitCancels gives cancelled calls the time to return before the holder lets go,
// which would end them in any case.
func (p *player) awaitCancels(ctx context.Context, faults []*fault) {
	p.await(ctx, p.Lease/2, func() bool {
		return !slices.ContainsFunc(faults, func(f *fault) bool {
			return f.spec.Kind == Cancel && !f.felt() && p.phase(f.step.worker) == history.Waiting
		})
	})
}
