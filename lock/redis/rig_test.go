package redis_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"go.uber.org/goleak"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
)

const (
	key = "a"
	// lease is for a client whose lease is under test. Its requests time out after
	// a quarter of that, so any of them may fail on a busy machine.
	lease = 2 * time.Second
	// margin is the shortest stall that may cost such a client its hold.
	margin = lease / 8
	// bound is how long a test watches a key that a bug keeps from its waiter.
	bound = 3 * lease
)

func TestMain(m *testing.M) {
	logging.Disable()
	goleak.VerifyTestMain(m)
}

var must, isLost = recipetest.Must, recipetest.IsLost

// rig adds what only the tests of Redis ask.
type rig struct{ recipetest.Rig }

func newRig(t *testing.T, c *cluster.Cluster, factory lock.Factory) rig {
	return rig{recipetest.New(t, c, factory, recipetest.LongLease)}
}

// brief returns the rig with the short lease.
func (r rig) brief() rig { return rig{r.WithLease(lease)} }

// client is a Locker behind a link of its own.
type client struct {
	lock.Locker
	link *cluster.Client
	t    *testing.T
}

// client has taken another key once, so that its connections are open and the
// server knows its scripts.
func (r rig) client() client {
	r.Helper()
	locker, link := r.OpenLinked()
	r.Cleanup(func() { must(r, locker.Close()) })
	_ = r.Take(locker, "warm-up").Release(r.Context()) // which may time out
	return client{locker, link, r.T}
}

// try returns nil unless the key is granted in time.
func (c client) try(limit time.Duration) lock.Hold {
	ctx, cancel := context.WithTimeout(c.t.Context(), limit)
	defer cancel()
	hold, _ := c.Acquire(ctx, key)
	return hold
}

func (c client) take() lock.Hold {
	c.t.Helper()
	hold := c.try(time.Minute)
	if hold == nil {
		c.t.Fatal("the key was not granted")
	}
	return hold
}

// start is try for a minute, in the background.
func (c client) start() <-chan lock.Hold {
	granted := make(chan lock.Hold, 1)
	go func() { granted <- c.try(time.Minute) }()
	return granted
}

// server looks at the first node from outside.
func (r rig) server() *goredis.Client {
	server := goredis.NewClient(&goredis.Options{Addr: r.Cluster.Endpoint(0).Addr})
	r.Cleanup(func() { _ = server.Close() })
	return server
}

func (r rig) name(kind string) string { return r.Config.Prefix + ":" + kind + ":" + key }

// awaitQueue waits until the fenced lock has that many waiters.
func (r rig) awaitQueue(length int64) {
	r.Helper()
	server := r.server()
	testbed.Eventually(r, "the waiters have queued", func() bool {
		return server.LLen(r.Context(), r.name("queue")).Val() >= length // a claim that lapsed is listed again
	})
}

// crowd is clients that take the key over and over, and note what goes wrong.
type crowd struct {
	grants []atomic.Int64
	stop   func()

	mu         sync.Mutex
	holder     lock.Hold
	token      uint64
	violations error
}

func hammer(t *testing.T, clients ...client) *crowd {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	c := &crowd{grants: make([]atomic.Int64, len(clients)), stop: func() { cancel(); running.Wait() }}
	t.Cleanup(c.stop)
	for i, client := range clients {
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
				if hold, err := client.Acquire(ctx, key); err == nil {
					c.use(hold)
					c.grants[i].Add(1)
					_ = hold.Release(context.WithoutCancel(ctx))
				}
			}
		})
	}
	return c
}

func (c *crowd) use(hold lock.Hold) {
	mine := &struct{ lock.Hold }{hold} // not every Hold is comparable
	c.mu.Lock()
	if c.holder != nil && !isLost(c.holder) {
		c.violations = errors.New("two clients held the key")
	}
	if token := hold.Token(); token != 0 && token <= c.token {
		c.violations = fmt.Errorf("token %d followed %d", token, c.token)
	}
	c.holder, c.token = mine, hold.Token()
	c.mu.Unlock()

	time.Sleep(time.Millisecond)

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holder == mine {
		c.holder = nil
	}
}

// awaitTurns waits until every client has been granted the key twice more.
func (c *crowd) awaitTurns(t *testing.T) {
	t.Helper()
	for i := range c.grants {
		goal := c.grants[i].Load() + 2
		testbed.Eventually(t, fmt.Sprintf("client %d has had its turns", i), func() bool { return c.grants[i].Load() >= goal })
	}
}

func (c *crowd) finish(t *testing.T) {
	t.Helper()
	c.awaitTurns(t)
	c.stop()
	must(t, c.violations)
}
