package redis_test

import (
	"testing"
	"time"

	"lockbench/cluster"
	service "lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/lock/redis"
	"lockbench/lock/redis/bugs"
	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/queue"
)

// The scripts in examples/scripts put the queue lock through faults on its links.

func TestQueueKeepsTheContract(t *testing.T) {
	c := oneNode(t)
	recipetest.Together(t, map[string]func(recipetest.Rig){
		"excludes":         func(r recipetest.Rig) { r.Excludes(8, 10) },
		"keeps keys apart": recipetest.Rig.KeepsKeysApart,
		"forgets a waiter": recipetest.Rig.ForgetsCancelledWaiter,
		"warns a holder":   func(r recipetest.Rig) { r.WithLease(lease).WarnsCutHolder() },
	}, func(t *testing.T, test func(recipetest.Rig)) {
		test(recipetest.New(t, c, redis.NewQueue, recipetest.LongLease))
	})
}

func TestQueueBugsHandOnWithoutFaults(t *testing.T) {
	c := oneNode(t)
	for _, bug := range bugs.Scripted() {
		t.Run(bug.Name, func(t *testing.T) {
			r := rig{recipetest.New(t, c, bug.New, time.Hour)}
			hold := r.client().take()
			waiter := r.client()
			time.Sleep(2 * time.Millisecond) // one bug shows between clients that come together
			granted := waiter.start()
			r.awaitLine(2)
			must(t, hold.Release(t.Context()))
			if next := <-granted; next == nil || next.Token() <= hold.Token() {
				t.Errorf("token %d was followed by %v", hold.Token(), next)
			}
		})
	}
}

// awaitLine waits until the queue lock has that many places, with the holder's.
func (r rig) awaitLine(places int64) {
	r.Helper()
	server := r.server()
	testbed.Eventually(r, "the clients are in line", func() bool {
		return server.ZCard(r.Context(), r.name("lock")).Val() == places
	})
}

// With a lease of an hour, no renewal or ping can cover for a missed wake-up.
func TestQueueKeepsItsOrderThroughServerFaults(t *testing.T) {
	c := testbed.Start(t, service.Service{Durable: true}, testbed.Local, cluster.Options{})
	r := rig{recipetest.New(t, c, redis.NewQueue, time.Hour)}
	server, ctx := r.server(), t.Context()
	faults := []func(){
		func() {},
		func() { must(t, server.ScriptFlush(ctx).Err()) },
		func() { must(t, server.ClientKillByFilter(ctx, "TYPE", "pubsub").Err()) },
		func() { must(t, c.Kill(ctx, 0)); must(t, c.Restart(ctx, 0)) },
	}
	hold := r.client().take()
	var waiters []<-chan lock.Hold
	for ahead := range int64(len(faults)) {
		waiters = append(waiters, r.client().start())
		r.awaitLine(ahead + 2)
	}
	for i, fault := range faults {
		fault()
		must(t, hold.Release(ctx))
		next := <-waiters[i]
		if next == nil || next.Token() <= hold.Token() {
			t.Fatalf("after token %d, waiter %d got %v", hold.Token(), i, next)
		}
		hold = next
	}
}

func TestQueueKeepsNoPlaceThatNobodyWants(t *testing.T) {
	r := newRig(t, oneNode(t), nil)
	store, err := queue.Open(t.Context(), r.Config, queue.NewScript(""), queue.Subscribe)
	must(t, err)
	defer func() { must(t, store.Close()) }()
	server := r.server()
	kept := func() bool { return server.Exists(t.Context(), r.name("lock"), r.name("expiries")).Val() > 0 }

	late := fenced.Claim{Key: key, ID: "late", Unanswered: true}
	_, err = store.Leave(t.Context(), late)
	must(t, err)
	if answer, err := store.Ask(t.Context(), late); err != nil || answer.Token != 0 || kept() {
		t.Fatalf("a request that came after its withdrawal got token %d and error %v, or a place", answer.Token, err)
	}

	dying, err := queue.Open(t.Context(), r.brief().Config, queue.NewScript(""), queue.Subscribe)
	must(t, err)
	defer func() { must(t, dying.Close()) }()
	testbed.Eventually(t, "a free key is granted", func() bool { // with so short a lease, a request may time out
		answer, err := dying.Ask(t.Context(), fenced.Claim{Key: key, ID: "dead"})
		return err == nil && answer.Token != 0
	})
	testbed.Eventually(t, "the line of a dead holder has expired", func() bool { return !kept() })
}
