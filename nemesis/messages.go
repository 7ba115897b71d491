package nemesis

import (
	"context"
	"fmt"
	"math"
	"time"

	"lockbench/history"
	"lockbench/internal/clock"
	"lockbench/link"
)

// stage is a part of the victim's cycle whose messages are counted from 1.
type stage int

const (
	whileFree       stage = iota // acquiring a lock that nobody holds
	whileQueueing                // acquiring behind a holder, until it goes quiet
	whileHandedOver              // from that holder's release to the grant
	whileHolding
	whileReleasing
)

var stages = [...]struct {
	name  string
	phase history.Phase
}{
	whileFree:       {"a free acquire", history.Granting},
	whileQueueing:   {"queueing", history.Waiting},
	whileHandedOver: {"the handoff", history.Granting},
	whileHolding:    {"the hold", history.Holding},
	whileReleasing:  {"the release", history.Releasing},
}

// longestWalk ends the walk of a client that polls and so never runs out of messages.
const longestWalk = 5

// ambush is one try at catching a message.
type ambush struct {
	victim, blocker int
	nth             int
	// trap holds the message, or is nil if the stage had only seen messages.
	trap *link.Trap
	seen int
}

// ambush brings a worker to the scene's stage and catches its nth message there.
func (r *runner) ambush(ctx context.Context, s scene, nth int) (ambush, error) {
	a := ambush{victim: (s.pick + r.faults) % r.clients.Count(), nth: nth}
	a.blocker = r.bystander(a.victim)
	if err := r.clients.Drain(ctx); err != nil {
		return a, err
	}
	before := r.grants(a.victim)
	granted := func() bool { return r.grants(a.victim) > before }
	ask := func() {
		r.clients.Keep(a.victim, true)
		r.clients.Admit(a.victim)
	}

	var err error
	switch s.stage {
	case whileFree:
		r.catch(ctx, s, &a, r.lease, ask, granted)
	case whileQueueing:
		err = r.seat(ctx, a.blocker)
		r.catch(ctx, s, &a, settleLimit, ask, r.settling(a.victim))
	case whileHandedOver:
		err = r.seat(ctx, a.blocker)
		settled := r.settling(a.victim)
		ask()
		clock.Await(ctx, settleLimit, settled)
		r.catch(ctx, s, &a, r.lease, func() { r.clients.Keep(a.blocker, false) }, granted)
	case whileHolding:
		err = r.seat(ctx, a.victim)
		r.crowd(ctx, a.victim)
		r.catch(ctx, s, &a, r.lease*3/5, func() {}, func() bool { return false })
	case whileReleasing:
		err = r.seat(ctx, a.victim)
		r.crowd(ctx, a.victim)
		settled := r.settling(a.victim) // a release may return before its reply
		r.catch(ctx, s, &a, r.lease, func() { r.clients.Keep(a.victim, false) }, func() bool { return settled() && r.idle(a.victim) })
	}
	if err != nil && a.trap != nil {
		a.trap.Clear()
	}
	return a, err
}

// catch sets the trap, starts the stage, and waits for the message or the end.
func (r *runner) catch(ctx context.Context, s scene, a *ambush, limit time.Duration, start func(), over func() bool) {
	l := r.clients.Link(a.victim)
	if l == nil {
		start()
		clock.Await(ctx, limit, over)
		return
	}
	trap := l.Trap(s.direction, a.nth, link.Hold)
	start()
	clock.Await(ctx, limit, func() bool { return trap.Seen() >= a.nth || over() })
	if a.seen = trap.Seen(); a.seen >= a.nth {
		a.trap = trap
	} else {
		trap.Clear()
	}
}

func (r *runner) beginAt(s scene, a ambush) *strike {
	step := "the end of " + stages[s.stage].name
	if a.trap != nil {
		message := map[link.Direction]string{link.Requests: "request", link.Replies: "reply"}[s.direction]
		step = fmt.Sprintf("%s %d of %s", message, a.nth, stages[s.stage].name)
	}
	return r.begin(s.faults[0], workerName(a.victim), step, stages[s.stage].phase)
}

// walk drops or cancels at the first message of a stage, then at the second,
// and so on until there are no more, or up to longestWalk.
func (r *runner) walk(ctx context.Context, s scene) error {
	for nth := 1; nth <= longestWalk; nth++ {
		a, err := r.ambush(ctx, s, nth)
		if err != nil {
			return err
		}
		cancels := s.faults[0].Kind == Cancel
		switch {
		case a.trap != nil && cancels:
			r.beginAt(s, a).confirmed = r.clients.Cancel(a.victim)
			// The reply comes when the call has returned, or it is clearly waiting for it.
			clock.Await(ctx, 30*time.Millisecond, func() bool { return r.idle(a.victim) })
			a.trap.Clear()
		case a.trap != nil:
			settled := r.settling(a.victim)
			r.beginAt(s, a).confirmed = true
			a.trap.Break()
			clock.Await(ctx, settleLimit, settled)
		case cancels && s.stage == whileQueueing && r.phase(a.victim) == history.Waiting:
			// With nothing in flight, the cancel races the holder's release.
			cancel := r.beginAt(s, a)
			cancel.confirmed = r.clients.Cancel(a.victim)
		}
		if err := r.recover(ctx, a.victim); err != nil || a.trap == nil {
			return err
		}
	}
	return nil
}

// lateMessage holds the last message of a stage, which is the one that grants
// or releases, until the lease has run out and another worker holds the lock.
func (r *runner) lateMessage(ctx context.Context, s scene) error {
	// The first try is a rehearsal that only counts the messages.
	for nth := math.MaxInt; nth > 0; {
		a, err := r.ambush(ctx, s, nth)
		if err != nil {
			return err
		}
		if a.trap != nil {
			since := time.Now()
			r.beginAt(s, a).undo = func(context.Context) (bool, error) {
				a.trap.Clear()
				return true, nil
			}
			if s.stage != whileReleasing {
				r.crowd(ctx, a.victim, a.blocker)
				clock.Await(ctx, settleLimit, func() bool { return r.idle(a.blocker) })
				r.clients.Keep(a.blocker, true)
				r.clients.Admit(a.blocker)
			}
			r.outlastLease(ctx, since, a.victim)
			if err := r.heal(ctx); err != nil {
				return err
			}
			r.linger(ctx, s, a.victim)
		}
		if err := r.recover(ctx, a.victim); err != nil || a.trap != nil {
			return err
		}
		nth = a.seen
	}
	return nil
}

// dropRenewal breaks the connection under a holder, which then holds for longer
// than a lease. It holds that long also where there was no renewal to drop.
func (r *runner) dropRenewal(ctx context.Context, s scene) error {
	since := time.Now()
	a, err := r.ambush(ctx, s, 1)
	if err != nil {
		return err
	}
	if a.trap != nil {
		since = time.Now()
		r.beginAt(s, a).confirmed = true
		a.trap.Break()
	}
	clock.Await(ctx, time.Until(since.Add(r.lease*5/4)), func() bool { return r.phase(a.victim) != history.Holding })
	return r.recover(ctx, a.victim)
}

// slowLinks adds latency to every client's link while traffic runs.
func (r *runner) slowLinks(ctx context.Context, s scene) error {
	latency := r.lease / time.Duration([]int{200, 100, 40}[s.pick%3])
	slow := r.begin(s.faults[0], "all workers", latency.String()+" each way", r.phases()...)
	delayed := func(by time.Duration) (messages int64) {
		for worker := range r.clients.Count() {
			r.clients.Link(worker).AddDelay(by)
			messages += r.clients.Link(worker).Traffic().Messages
		}
		return messages
	}
	before := delayed(latency)
	slow.undo = func(context.Context) (bool, error) { return delayed(-latency) > before, nil }
	clock.Sleep(ctx, r.lease/2)
	return r.recover(ctx)
}
