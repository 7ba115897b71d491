package redis_test

import (
	"context"
	"errors"
	"strings"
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
)

func recipes() map[string]lock.Factory {
	return map[string]lock.Factory{
		"try": redis.NewTry, "spin": redis.NewSpin, "pubsub": redis.NewPubSub,
		"fenced": redis.NewFenced, "queue": redis.NewQueue, "redlock": redis.NewRedlock,
	}
}

func oneNode(t *testing.T) *cluster.Cluster {
	return testbed.Start(t, service.Service{}, testbed.Local, cluster.Options{})
}

func TestEveryRecipeAndBugWorksWithoutFaults(t *testing.T) {
	c, all := oneNode(t), recipes()
	for _, bug := range bugs.All() {
		all[bug.Name] = bug.New
	}
	recipetest.Together(t, all, func(t *testing.T, factory lock.Factory) {
		r := newRig(t, c, factory)
		hammer(t, r.client(), r.client(), r.client()).finish(t)
	})
}

func TestTryFailsAtOnce(t *testing.T) {
	r := newRig(t, oneNode(t), redis.NewTry)
	other := r.client()
	r.client().take()
	if _, err := other.Acquire(t.Context(), key); !errors.Is(err, lock.ErrBusy) {
		t.Fatalf("got %v, want ErrBusy", err)
	}
}

func TestOnlyRenewedHoldsOutlastTheLease(t *testing.T) {
	t.Parallel()
	c := oneNode(t)
	recipetest.Together(t, map[string]bool{"spin": false, "pubsub": true, "fenced": true, "queue": true, "redlock": true}, func(t *testing.T, renewed bool) {
		_, name, _ := strings.Cut(t.Name(), "/")
		r := newRig(t, c, recipes()[name])
		witness, other := r.Witness(margin), r.client()
		hold := r.Take(r.brief().client(), key)
		if renewed {
			witness.Must(t, r.Refusal(other, key, 2*lease))
			witness.Must(t, hold.Release(t.Context()))
			return
		}
		other.take()
		if hold.Release(t.Context()) == nil {
			t.Error("the release of a hold that had expired gave no error")
		}
	})
}

// With a lease of an hour, no expiry or timer can cover for a missed message.
func TestNobodyWaitsForAnExpiry(t *testing.T) {
	c := oneNode(t)
	waiting := recipes()
	delete(waiting, "try")
	recipetest.Together(t, waiting, func(t *testing.T, factory lock.Factory) {
		r := newRig(t, c, factory)
		r.Config.Lease = time.Hour
		holder, waiter := r.client(), r.client()

		// The release comes after the waiter's failed try and before its next step.
		hold := holder.take()
		cut := waiter.link.Cut(link.Replies)
		granted := waiter.start()
		testbed.Eventually(t, "the try has failed", cut.Held)
		must(t, hold.Release(t.Context()))
		cut.Heal()
		if hold = <-granted; hold == nil {
			t.Fatal("the waiter missed the release")
		}

		if holder.try(50*time.Millisecond) != nil {
			t.Fatal("the key was granted twice")
		}
		must(t, hold.Release(t.Context()))
		waiter.take() // the waiter that gave up has left nothing
	})
}

func TestCloseEndsAnAcquire(t *testing.T) {
	c := oneNode(t)
	recipetest.Together(t, recipes(), func(t *testing.T, factory lock.Factory) {
		r := newRig(t, c, factory)
		waiter := r.client()
		cut := waiter.link.Cut(link.Both)
		ended := make(chan error)
		go func() {
			_, err := waiter.Acquire(context.Background(), key)
			ended <- err
		}()
		testbed.Eventually(t, "the request is held", cut.Held)
		must(t, waiter.Close())
		if <-ended == nil {
			t.Error("a closed client was granted the key")
		}
	})
}

// A client that listens reconnects by itself, and would wait a lease for the answer.
func TestCloseEndsAHandshake(t *testing.T) {
	for name, factory := range map[string]lock.Factory{"pubsub": redis.NewPubSub, "fenced": redis.NewFenced} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, oneNode(t), factory)
			client, server := r.client(), r.server()
			cut := client.link.Cut(link.Requests)
			testbed.Eventually(t, "a handshake is held", func() bool {
				for _, kind := range []string{"normal", "pubsub"} {
					must(t, server.ClientKillByFilter(t.Context(), "TYPE", kind).Err())
				}
				return cut.Held()
			})
			closed := make(chan struct{})
			go func() {
				defer close(closed)
				_ = client.Close()
			}()
			testbed.Eventually(t, "the client has closed", func() bool { return recipetest.IsClosed(closed) })
		})
	}
}

func TestRedlockNeedsAMajority(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t, service.Service{Independent: true}, testbed.Local, cluster.Options{})
	r := newRig(t, c, redis.NewRedlock)
	must(t, c.Kill(t.Context(), 0))
	other := r.client()
	r.Take(r.client(), "held")
	r.Refused(other, "held", lease/2)

	hold := r.Take(r.brief().client(), key)
	must(t, c.Kill(t.Context(), 1))
	testbed.Eventually(t, "the holder is told", func() bool { return isLost(hold) })
	r.Refused(other, "free", lease/2) // by one node of three
}

func TestBadConfigsAreRefused(t *testing.T) {
	one := []string{"127.0.0.1:1"}
	for want, config := range map[string]lock.Config{
		"no Redis endpoint":  {Lease: lease},
		"at least 10ms":      {Endpoints: one},
		`not "orders"`:       {Endpoints: one, Lease: lease, Database: "orders"},
		"read the CA file":   {Endpoints: one, Lease: lease, TLS: &lock.TLS{CAFile: t.TempDir()}},
		"name their primary": {Endpoints: append(one, one...), Lease: lease},
	} {
		if _, err := redis.NewFenced(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := redis.NewRedlock(t.Context(), lock.Config{Endpoints: one, Lease: lease, Sentinel: "x"}); err == nil {
		t.Error("Redlock accepted Sentinels")
	}
}
