package nemesis

import (
	"context"
	"slices"
	"sync"
	"time"

	"lockbench/history"
)

// briefHold is the most, in leases, that a holder is kept if long holds are left out.
const briefHold = 0.6

// LeavesOutLongHolds says that faults were asked for, and long-hold is not one of them.
func (r Request) LeavesOutLongHolds() bool {
	return (r.all || len(r.named) > 0) && !r.includes(Spec{Kind: LongHold})
}

// keepHoldsBrief lets each holder go before its lease is over, unless a fault has hit it.
// A script cannot see to that: a step may wait for a turn that an unfair lock gives to another.
func (p *player) keepHoldsBrief(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		type hold struct{ worker, grant int }
		longest := time.Duration(briefHold * float64(p.ShortestLease))
		since := map[hold]time.Time{}
		for ; ctx.Err() == nil; sleep(ctx, p.ShortestLease/20) {
			for worker := range p.Clients.Count() {
				phase, grants := p.Clients.State(worker)
				switch began, known := since[hold{worker, grants}]; {
				case phase != history.Holding:
				case !known:
					since[hold{worker, grants}] = time.Now()
				case time.Since(began) >= longest && !p.hampered(worker):
					p.Clients.Keep(worker, false)
				}
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// hampered says that a fault has hit the worker or the servers, and may have cost it its lease.
func (p *player) hampered(worker int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.faults, func(f *fault) bool {
		return f.spec.Kind != Cancel && (slices.Contains(p.hitBy(f), worker) || f.step.worker == history.NoWorker)
	})
}
