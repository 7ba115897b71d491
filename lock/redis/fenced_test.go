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

// A schedule applies one fault, and returns the violation that came of it.
type schedule func(r rig, a, b client) error

// schedules has, for each bug, the fault that shows it.
var schedules = map[string]schedule{
	"bug-redis-silent-loss": func(_ rig, a, b client) error {
		hold := a.take()
		a.link.Cut(link.Both)
		b.take()
		return failIf(!isLost(hold), errExclusion)
	},
	"bug-redis-renewal-stops": func(_ rig, a, b client) error {
		hold := a.take()
		<-a.link.Trap(link.Requests, 1, link.Break).Sprung()
		return failIf(b.try(2*lease) != nil && !isLost(hold), errExclusion)
	},
	"bug-redis-cancel-leak": func(r rig, a, b client) error {
		trap := a.link.Trap(link.Replies, 1, link.Hold)
		ctx, cancel := context.WithCancel(r.Context())
		go func() { <-trap.Sprung(); cancel() }()
		if _, err := a.Acquire(ctx, key); !errors.Is(err, context.Canceled) {
			r.Fatalf("got %v, want the cancellation", err)
		}
		trap.Clear()
		return failIf(b.try(bound) == nil, errProgress)
	},
	"bug-redis-forgotten-release": func(r rig, a, b client) error {
		hold := a.take()
		a.link.Trap(link.Requests, 1, link.Break)
		_ = hold.Release(r.Context())
		return failIf(b.try(bound) == nil, errProgress)
	},
	"bug-redis-lost-wakeup": func(_ rig, a, b client) error {
		a.take()
		a.link.Cut(link.Both)
		return failIf(b.try(bound) == nil, errProgress)
	},
	"bug-redis-blind-release": func(r rig, a, b client) error {
		stale := a.take()
		cut := a.link.Cut(link.Both)
		b.take()
		cut.Heal()
		_ = stale.Release(r.Context())
		return failIf(a.try(lease/2) != nil, errExclusion)
	},
	"bug-redis-stale-grant": func(r rig, a, b client) error {
		first := b.take()
		granted := a.start(time.Minute)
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
	type run struct {
		factory  lock.Factory
		schedule schedule
		want     error
	}
	violations := map[string]error{"exclusion": errExclusion, "fencing": errFencing, "progress": errProgress}
	runs := map[string]run{}
	for _, bug := range bugs.All() {
		runs[bug.Name] = run{bug.New, schedules[bug.Name], violations[bug.Check]}
		runs[bug.Name+" mended"] = run{redis.NewFenced, schedules[bug.Name], nil}
	}
	c := oneNode(t)
	recipetest.Together(t, runs, func(t *testing.T, run run) {
		r := newRig(t, c, run.factory)
		if got := run.schedule(r, r.client(), r.client()); !errors.Is(got, run.want) {
			t.Errorf("got %v, want %v", got, run.want)
		}
	})
}

func TestFencedSurvivesAFaultAtEveryStep(t *testing.T) {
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
		victim, other := r.client(), r.client()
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
		must(t, failIf(other.try(bound) == nil, errProgress))
	})
}

func TestFencedSurvivesServerFaults(t *testing.T) {
	c := testbed.Start(t, service.Service{Durable: true}, testbed.Local, cluster.Options{})
	r := newRig(t, c, redis.NewFenced)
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
		waiters = append(waiters, r.client().start(time.Minute))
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
