package nemesis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/internal/clock"
	"lockbench/link"
)

func workerName(worker int) string { return fmt.Sprintf("worker %d", worker) }

func (r *runner) phase(worker int) history.Phase {
	phase, _ := r.clients.State(worker)
	return phase
}

func (r *runner) grants(worker int) int {
	_, grants := r.clients.State(worker)
	return grants
}

func (r *runner) idle(worker int) bool { return r.phase(worker) == "" }

// phases are all that the workers are in now.
func (r *runner) phases() []history.Phase {
	var phases []history.Phase
	for worker := range r.clients.Count() {
		if phase := r.phase(worker); phase != "" && !slices.Contains(phases, phase) {
			phases = append(phases, phase)
		}
	}
	return phases
}

// others are the workers but for those named.
func (r *runner) others(but ...int) []int {
	var workers []int
	for worker := range r.clients.Count() {
		if !slices.Contains(but, worker) {
			workers = append(workers, worker)
		}
	}
	return workers
}

// bystander is the last worker that is no victim, or the only one there is.
func (r *runner) bystander(victims ...int) int {
	others := r.others(victims...)
	if len(others) == 0 {
		return 0
	}
	return others[len(others)-1]
}

func (r *runner) keepAll(on bool) {
	for worker := range r.clients.Count() {
		r.clients.Keep(worker, on)
	}
}

func (r *runner) parkAll() {
	for worker := range r.clients.Count() {
		r.clients.Park(worker, true)
	}
}

// letGo ends all steering.
func (r *runner) letGo() {
	r.clients.Focus(false)
	for worker := range r.clients.Count() {
		r.clients.Keep(worker, false)
		r.clients.Park(worker, false)
	}
}

// crowdSize is enough for a successor, one to barge in on it, and a queue.
const crowdSize = 6

// crowd has some other workers ask for the lock, and keep it if they get it.
func (r *runner) crowd(ctx context.Context, but ...int) {
	others := r.others(but...)
	others = others[:min(len(others), crowdSize)]
	if len(others) == 0 {
		return
	}
	settled := r.settling(others[len(others)-1])
	for _, worker := range others {
		r.clients.Keep(worker, true)
		r.clients.Admit(worker)
	}
	clock.Await(ctx, settleLimit, settled)
}

// solo has one worker take and release the lock while the rest are parked.
func (r *runner) solo(ctx context.Context, worker int) error {
	r.clients.Admit(worker)
	return r.clients.Drain(ctx)
}

// seat has a worker take the free lock and keep it.
func (r *runner) seat(ctx context.Context, worker int) error {
	before := r.grants(worker)
	r.clients.Keep(worker, true)
	r.clients.Admit(worker)
	if clock.Await(ctx, 2*r.lease, func() bool { return r.grants(worker) > before }) {
		return nil
	}
	// The lock is slow or stuck. Drain tells which, and the scene goes on unaimed.
	r.clients.Keep(worker, false)
	return r.clients.Drain(ctx)
}

// A client has settled when its link goes quiet. The limit is for one that polls.
const (
	quietAfterReply   = 10 * time.Millisecond
	quietAfterRequest = 80 * time.Millisecond
	settleLimit       = 250 * time.Millisecond
)

// settling returns a condition: that the worker has sent and received all that
// it is going to for now. The server may be keeping a request unanswered.
func (r *runner) settling(worker int) func() bool {
	traffic := func() link.Traffic {
		if l := r.clients.Link(worker); l != nil {
			return l.Traffic()
		}
		return link.Traffic{}
	}
	start := traffic()
	last, changed := start, time.Now()
	return func() bool {
		if now := traffic(); now != last {
			last, changed = now, time.Now()
		}
		if last != start && last.Direction == link.Replies {
			return time.Since(changed) >= quietAfterReply
		}
		return time.Since(changed) >= quietAfterRequest
	}
}

// outlastLease waits until the victims' leases have run out and, unless the lock
// is one that waits for them, another worker has held it for a while.
func (r *runner) outlastLease(ctx context.Context, since time.Time, victims ...int) {
	// A victim counts too if it got the lock in spite of the fault.
	successors := r.others(slices.DeleteFunc(slices.Clone(victims), func(victim int) bool { return r.phase(victim) == history.Waiting })...)
	clock.Await(ctx, time.Until(since.Add(r.lease*7/4)), func() bool {
		return slices.ContainsFunc(successors, func(worker int) bool { return r.phase(worker) == history.Holding })
	})
	clock.Sleep(ctx, max(r.lease/10, time.Until(since.Add(r.lease*11/10))))
}

// linger lets healed victims act while their successor still holds, which is
// when a stale grant or a blind release does its harm.
func (r *runner) linger(ctx context.Context, s scene, victims ...int) {
	for _, victim := range victims {
		r.clients.Keep(victim, false)
	}
	if s.lingers {
		// Some clients sleep for a second before they reconnect.
		clock.Await(ctx, max(r.lease/2, 1100*time.Millisecond), func() bool {
			return !slices.ContainsFunc(victims, func(victim int) bool { return !r.idle(victim) })
		})
	}
	clock.Sleep(ctx, r.lease/10)
}
