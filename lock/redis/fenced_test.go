package redis_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"lockbench/cluster"
	service "lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
	"lockbench/lock/redis"
	"lockbench/lock/redis/bugs"
	"lockbench/lock/redis/internal/fenced"
)

var (
	errExclusion = errors.New("two clients hold the key")
	errFencing   = errors.New("a token went down")
	errProgress  = errors.New("the key is free and wanted, but not granted")
)

// A schedule applies one fault to a, which has the short lease, and returns the
// violation that came of it. No stall makes a sound lock commit one.
type schedule func(r judge, a, b client) error

// judge is a rig that can tell a violation from a stall.
type judge struct {
	rig
	witness *recipetest.Witness
	// patience is how long a grant that is due may take.
	patience time.Duration
}

// grants says whether the client is granted the key, which nobody wants to keep.
func (r judge) grants(c client) error { return failIf(c.try(r.patience) == nil, errProgress) }

// schedules has, for each bug, the fault that shows it.
var schedules = map[string]schedule{
	"bug-redis-silent-loss": func(r judge, a, b client) error {
		hold := a.take()
		a.link.Cut(link.Both)
		b.take()
		return failIf(!r.witness.Warned(hold.Lost()), errExclusion)
	},
	"bug-redis-renewal-stops": func(r judge, a, b client) error {
		hold := a.take()
		select {
		case <-a.link.Trap(link.Requests, 1, link.Break).Sprung():
		case <-hold.Lost():
		}
		return failIf(b.try(2*lease) != nil && !r.witness.Warned(hold.Lost()), errExclusion)
	},
	"bug-redis-cancel-leak": func(r judge, a, b client) error {
		cut := a.link.Cut(link.Replies)
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := a.Acquire(ctx, key)
			ended <- err
		}()
		testbed.Eventually(r, "the grant is held", cut.Held)
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			r.Fatalf("got %v, want the cancellation", err)
		}
		cut.Heal()
		return r.grants(b)
	},
	"bug-redis-forgotten-release": func(r judge, a, b client) error {
		hold := a.take()
		a.link.Trap(link.Requests, 1, link.Break)
		_ = hold.Release(r.Context())
		return r.grants(b)
	},
	"bug-redis-lost-wakeup": func(r judge, a, b client) error {
		a.take()
		a.link.Cut(link.Both)
		return r.grants(b)
	},
	"bug-redis-blind-release": func(r judge, a, b client) error {
		stale := a.take()
		cut := a.link.Cut(link.Both)
		b.take()
		cut.Heal()
		_ = stale.Release(r.Context())
		return failIf(a.try(lease/2) != nil, errExclusion)
	},
	"bug-redis-stale-grant": func(r judge, a, b client) error {
		first := b.take()
		granted := a.start()
		r.awaitQueue(1)
		cut := a.link.Cut(link.Both)
		must(r, first.Release(r.Context()))
		second := b.take()
		cut.Heal()
		var third lock.Hold
		select {
		case third = <-granted:
		case <-time.After(lease / 2):
			must(r, second.Release(r.Context()))
			third = <-granted
		}
		if third == nil {
			return errProgress
		}
		return failIf(third.Token() <= second.Token(), errFencing)
	},
}

func failIf(failed bool, violation error) error {
	if failed {
		return violation
	}
	return nil
}

func TestEachFaultBreaksItsBugAndNotTheFencedLock(t *testing.T) {
	t.Parallel()
	type run struct {
		factory  lock.Factory
		schedule schedule
		patience time.Duration
		want     error
	}
	violations := map[string]error{"exclusion": errExclusion, "fencing": errFencing, "progress": errProgress}
	runs := map[string]run{}
	for _, bug := range bugs.All() {
		runs[bug.Name] = run{bug.New, schedules[bug.Name], bound, violations[bug.Check]}
		runs[bug.Name+" mended"] = run{redis.NewFenced, schedules[bug.Name], time.Minute, nil}
	}
	c := oneNode(t)
	witness := newRig(t, c, redis.NewTry).Witness(margin)
	recipetest.Together(t, runs, func(t *testing.T, run run) {
		r := judge{newRig(t, c, run.factory), witness, run.patience}
		switch got := run.schedule(r, r.brief().client(), r.client()); {
		case errors.Is(got, run.want):
		case got == nil: // a stall can end the hold before the bug shows
			witness.Must(t, fmt.Errorf("no violation, want %w", run.want))
		default:
			t.Errorf("got %v, want %v", got, run.want)
		}
	})
}

func TestFencedSurvivesAFaultAtEveryStep(t *testing.T) {
	t.Parallel()
	type step struct {
		direction link.Direction
		nth       int
		action    link.Action
	}
	steps := map[string]step{}
	for nth := 1; nth <= 3; nth++ {
		for name, direction := range map[string]link.Direction{"request": link.Requests, "reply": link.Replies} {
			steps[fmt.Sprintf("%s %d lost", name, nth)] = step{direction, nth, link.Break}
			steps[fmt.Sprintf("%s %d late", name, nth)] = step{direction, nth, link.Hold}
		}
	}
	c := oneNode(t)
	recipetest.Together(t, steps, func(t *testing.T, step step) {
		r := newRig(t, c, redis.NewFenced)
		victim, other := r.brief().client(), r.client()
		hold := other.take()
		trap := victim.link.Trap(step.direction, step.nth, step.action)
		crowd := hammer(t, victim, r.client())
		r.awaitQueue(2)
		must(t, hold.Release(t.Context()))
		<-trap.Sprung()
		if step.action == link.Hold {
			time.Sleep(lease + lease/4)
		}
		trap.Clear()
		crowd.finish(t)
		other.take()
	})
}

func TestFencedSurvivesServerFaults(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t, service.Service{Durable: true}, testbed.Local, cluster.Options{})
	r := newRig(t, c, redis.NewFenced).brief()
	crowd := hammer(t, r.client(), r.client(), r.client())
	for range 3 {
		crowd.awaitTurns(t)
		must(t, c.Kill(t.Context(), 0))
		must(t, c.Restart(t.Context(), 0))
	}
	crowd.awaitTurns(t)
	must(t, c.Pause(t.Context(), 0))
	time.Sleep(lease + lease/4)
	must(t, c.Resume(t.Context(), 0))
	crowd.finish(t)
}

func TestFencedGrantsInOrderOfArrival(t *testing.T) {
	r := newRig(t, oneNode(t), redis.NewFenced)
	r.Config.Lease = time.Hour
	hold := r.client().take()
	var waiters []<-chan lock.Hold
	for length := range int64(4) {
		waiters = append(waiters, r.client().start())
		r.awaitQueue(length + 1)
	}
	for i, granted := range waiters {
		must(t, hold.Release(t.Context()))
		if hold = <-granted; hold == nil {
			t.Fatalf("waiter %d was overtaken", i)
		}
	}
}

func TestFencedTurnsAwayARequestThatArrivesAfterItsWithdrawal(t *testing.T) {
	server, err := fenced.Open(t.Context(), testbed.Config(oneNode(t), time.Hour))
	must(t, err)
	defer func() { must(t, server.Close()) }()
	claim := fenced.Claim{Key: key, ID: "late", Unanswered: true}
	_, err = server.Leave(t.Context(), claim)
	must(t, err)
	if answer, err := server.Ask(t.Context(), claim); err != nil || answer.Token != 0 {
		t.Fatalf("got token %d and error %v, want neither", answer.Token, err)
	}
}
