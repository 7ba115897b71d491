package driver

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"lockbench/lock"
)

func TestOutcomesCrossTheProcessBoundary(t *testing.T) {
	p := launch(t, self("driver"), Options{}, patient)
	config := lock.Config{
		Endpoints: []string{"a:1", "b:2"}, Lease: 1500 * time.Millisecond, Prefix: "p_",
		Username: "u", Password: "s3cr\"et", Database: "d", Sentinel: "m", Topology: lock.Sentinels,
		TLS: &lock.TLS{CAFile: "ca", CertFile: "cert", KeyFile: "key", ServerName: "name"},
	}
	locker := open(t, p, config)

	if _, err := locker.Acquire(t.Context(), "config"); err == nil || err.Error() != describe(config) {
		t.Errorf("the recipe got %v, want %s", err, describe(config))
	}
	if _, err := locker.Acquire(t.Context(), "busy"); !errors.Is(err, lock.ErrBusy) {
		t.Errorf("a refusal gave %v", err)
	}
	for _, key := range []string{"", "a", "two\nlines, \"quoted\", é"} {
		hold := acquire(t, locker, key)
		if want := math.MaxUint64 - uint64(len(key)); hold.Token() != want || isLost(hold) {
			t.Errorf("key %q: token %d, want %d; lost: %v", key, hold.Token(), want, isLost(hold))
		}
		must(t, hold.Release(t.Context()))
	}
	if err := acquire(t, locker, "release fails").Release(t.Context()); err == nil || errors.Is(err, ErrBroken) {
		t.Errorf("a failed release gave %v", err)
	}
	if _, err := p.Open(t.Context(), lock.Config{Username: "nobody", Password: "hunter2"}); err == nil || err.Error() != "no login with ***" {
		t.Errorf("a failed open gave %v", err)
	}
	must(t, locker.Close())
	must(t, p.Close())
}

func TestCancelWaitsForTheLocksOwnOutcome(t *testing.T) {
	locker := open(t, launch(t, self("driver"), Options{}, patient), lock.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := locker.Acquire(ctx, "wait"); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "gave up") {
		t.Errorf("a cancelled wait gave %v", err)
	}
	hold, err := locker.Acquire(ctx, "granted when cancelled")
	must(t, err)
	must(t, hold.Release(t.Context()))
}

func TestLossesArriveInOrder(t *testing.T) {
	p := launch(t, self("driver"), Options{}, patient)
	var workers sync.WaitGroup
	for range 16 {
		locker := open(t, p, lock.Config{})
		workers.Go(func() {
			for i := range 60 {
				key := []string{"lost at once", "kept", "lost soon"}[i%3]
				hold, err := locker.Acquire(t.Context(), key)
				if err != nil {
					t.Error(err)
					return
				}
				if key == "lost soon" {
					<-hold.Lost()
				}
				if isLost(hold) != (key != "kept") {
					t.Errorf("%s: lost is %v at the grant", key, isLost(hold))
				}
				if err := hold.Release(t.Context()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	workers.Wait()
	must(t, p.Close())
}

func TestTolerableReplies(t *testing.T) {
	// A byte order mark, a blank line, CRLF, a quoted token, an unknown field,
	// and a notice about the hold before.
	p := launch(t, script(`printf '\357\273\277\n'; [ -n "$old" ] && printf '{"id":%s,"type":"lost"}\n' $old; old=$id
		printf '{"id":%s,"type":"ok","token":"18446744073709551615","new":1}\r\n' $id`), Options{}, patient)
	locker := open(t, p, lock.Config{})
	for range 2 {
		hold := acquire(t, locker, "a")
		if hold.Token() != math.MaxUint64 || isLost(hold) {
			t.Errorf("token %d, lost %v", hold.Token(), isLost(hold))
		}
		must(t, hold.Release(t.Context()))
	}
	must(t, p.Close())
}

func TestStuckLockIsNotTheDriversFault(t *testing.T) {
	t.Parallel()
	p := launch(t, self("driver"), Options{}, patient)
	locker := open(t, p, lock.Config{})
	stuck := acquireLater(locker, "stuck")
	must(t, acquire(t, open(t, p, lock.Config{}), "a").Release(t.Context()))
	must(t, locker.Close())
	if err := <-stuck; !errors.Is(err, errClosed) {
		t.Errorf("the stuck call gave %v", err)
	}
	must(t, p.Close())
}

// A request that followed its client's close would end the driver.
func TestCloseMayRaceAnyCall(t *testing.T) {
	p := launch(t, self("driver"), Options{}, patient)
	for round := 0; round < 100 && p.Err() == nil; round++ {
		var racing sync.WaitGroup
		start := make(chan struct{})
		for range 16 {
			locker := open(t, p, lock.Config{})
			hold := acquire(t, locker, "a")
			for _, call := range []func() error{
				func() error { return hold.Release(t.Context()) },
				func() error { _, err := locker.Acquire(t.Context(), "b"); return err },
				locker.Close, locker.Close,
			} {
				racing.Go(func() {
					<-start
					_ = call() // any may find the client closed
				})
			}
		}
		close(start)
		racing.Wait()
	}
	must(t, p.Close())
}

func BenchmarkAcquireAndRelease(b *testing.B) {
	p := launch(b, self("driver"), Options{}, patient)
	locker := open(b, p, lock.Config{})
	for b.Loop() {
		must(b, acquire(b, locker, "a").Release(b.Context()))
	}
}
