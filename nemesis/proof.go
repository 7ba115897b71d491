package nemesis

import (
	"context"
	"slices"
	"time"

	"lockbench/history"
)

// Prove has idle workers show that the lock is of its model, and more than a mutex. They
// are idle again afterwards. The error is Drain's if the lock hangs.
func Prove(ctx context.Context, stage Stage) error { return newPlayer(stage).prove(ctx, "") }

// LeastClients is how many the ending of a script needs.
func (s Setting) LeastClients() int {
	return max(2, s.Sides, s.Permits+1, models[s.Model].clients)
}

func (p *player) prove(ctx context.Context, key string) error {
	for _, round := range models[p.Model].proof {
		workers := p.byThread(p.others())
		if len(workers) < 2 {
			break
		}
		round(p, ctx, key, workers)
		if err := p.serveAll(ctx); err != nil {
			return err
		}
	}
	return nil
}

// meetSides has a client of each side of a mix hold the key while one of every other asks for it.
func (p *player) meetSides(ctx context.Context, key string) error {
	if p.Sides == 0 {
		return nil
	}
	sides := p.firsts(p.others())[:p.Sides]
	for i, holder := range sides {
		if p.take(ctx, key, false, holder) {
			p.challenge(ctx, key, false, slices.Delete(slices.Clone(sides), i, i+1)...)
		}
		if err := p.serveAll(ctx); err != nil {
			return err
		}
	}
	return nil
}

// patience outlasts the bound of progress, so that a grant which never comes is a
// violation. Others hold meanwhile, which they may not if holds are to be brief.
func (p *player) patience() time.Duration {
	if p.BriefHolds {
		return time.Duration(briefHold * float64(p.ShortestLease))
	}
	return 3*p.Lease + 2*time.Second
}

// take has workers ask for a key that has room for them all, and says whether each was granted it.
func (p *player) take(ctx context.Context, key string, reads bool, workers ...int) bool {
	for _, worker := range workers {
		p.askTo(worker, key, reads)
	}
	return p.await(ctx, p.patience(), func() bool {
		return !slices.ContainsFunc(workers, func(worker int) bool { return !p.granted(worker) })
	})
}

// challenge has workers ask for a key that has no room, and gives the lock the time to grant it wrongly.
func (p *player) challenge(ctx context.Context, key string, reads bool, workers ...int) {
	for _, worker := range workers {
		p.askTo(worker, key, reads)
	}
	if p.settle(ctx); p.someone(history.Waiting, p.others()) {
		sleep(ctx, min(p.ShortestLease/20, p.settleLimit()))
	}
}
