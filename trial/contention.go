package trial

import (
	"context"
	"slices"
	"time"

	"lockbench/nemesis"
	"lockbench/workload"
)

const (
	// shortestContest outlasts any delay of a driver that is too short to be noticed.
	shortestContest = 40 * time.Millisecond
	// contestTries bounds the replays of a contest in which a driver was late.
	contestTries = 3

	// The last contest is long enough to tell a rate of requests.
	lastContest        = 200 * time.Millisecond
	lastContestClients = 16
)

// contendFirst has a worker of each driver hold a key while workers of every
// driver ask for it. The load alone may never make two workers meet, and then a
// lock that excludes nobody would pass.
func (r *recording) contendFirst(ctx context.Context) error {
	if r.workers < 2 {
		return nil
	}
	// Clients are dealt out to the drivers in turn, so these are two of each.
	drivers := max(1, r.hosts.Commands())
	contest := r.contest(2 * drivers)
	return r.steer(func() (err error) {
		if r.pace, err = contest.Rehearse(ctx); err != nil {
			return err
		}
		for holder := range min(drivers, len(contest.Workers)) {
			for range contestTries {
				delays := r.hosts.delays.Load()
				if err := r.play(ctx, contest, holder, shortestContest); err != nil {
					return err
				}
				if r.hosts.delays.Load() == delays {
					break
				}
			}
		}
		stage := r.clients.Stage()
		stage.Setting = r.site.Setting(r.parts())
		return nemesis.Prove(ctx, stage)
	})
}

// contendLast shows what clients send, after all the faults, while they only hold
// or wait. The first contest shows what they sent before.
func (r *recording) contendLast(ctx context.Context) error {
	if r.workers < 2 || r.plan.Empty() || !r.site.Linked {
		return nil
	}
	contest := r.contest(lastContestClients)
	return r.steer(func() error {
		if err := r.play(ctx, contest, 0, lastContest); err != nil {
			return err
		}
		return r.play(ctx, contest, 1, lastContest) // so that the first has waited too
	})
}

// contest is of the first worker of so many clients, and then of the second of each.
func (r *recording) contest(clients int) workload.Contest {
	contest, perClient := workload.Contest{Pool: r.clients.Pool, Patience: r.clients.Patience}, r.Scenario.WorkersPerClient
	for thread := range min(2, perClient) {
		for worker := thread; worker < min(clients*perClient, r.workers); worker += perClient {
			contest.Workers = append(contest.Workers, worker)
		}
	}
	return contest
}

// play has the contestant in that place keep the key for that long after the others could have been
// granted it, but never so long that a lock which does not renew would lose it.
func (r *recording) play(ctx context.Context, contest workload.Contest, holder int, length time.Duration) error {
	longest := r.site.ShortestLease() / 4
	return contest.Play(ctx, contest.Workers[holder], longest/2, func() {
		ctx, cancel := context.WithTimeout(ctx, longest)
		defer cancel()
		runFor(ctx, min(2*r.pace, longest/2))
		r.clients.Traffic.Watch(slices.Max(contest.Workers)+1, func() { runFor(ctx, length) })
	})
}

// runFor waits in short steps, so that time in which the harness does not run
// hardly counts.
func runFor(ctx context.Context, length time.Duration) {
	const step = 2 * time.Millisecond
	ticker := time.NewTicker(step)
	defer ticker.Stop()
	for ; length > 0 && ctx.Err() == nil; length -= step {
		<-ticker.C
	}
}
