package sql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"lockbench/internal/recipetest"
	"lockbench/link"
	"lockbench/lock"
)

func TestOnAStockServer(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		s := db.site(t)
		t.Run("direct", s.suitsEveryRecipe)
		if db.dialect == postgres {
			t.Run("session pool", func(t *testing.T) { s.pooled(t, "").suitsEveryRecipe(t) })
			t.Run("full pool", func(t *testing.T) { s.pooled(t, "default_pool_size = 1").opensInTheLastPlace(t) })
			t.Run("shared pool", s.refusesSharedSessions)
		} else {
			t.Run("handshake", s.finishesHandshakes)
		}
	})
}

func (s site) suitsEveryRecipe(t *testing.T) {
	for name, factory := range s.recipes() {
		t.Run(name+"/storm", func(t *testing.T) {
			s.await(t, s.sessions, 0)
			r := s.rig(t, factory)
			r.Excludes(4, 5)
			s.await(t, s.sessions, 0)
			r.SurvivesStorm(func() int {
				kept := s.count(t, s.sessions) + s.count(t, s.waits)
				if name == "row" {
					kept += s.count(t, "SELECT count(*) FROM "+r.Config.Prefix+"_rows")
				}
				return kept
			})
		})
	}
	for name, factory := range s.sessionRecipes() {
		t.Run(name+"/leaving", func(t *testing.T) { s.forgetsWaiters(s.rig(t, factory)) })
	}
	group := &recipetest.Group{T: t}
	defer group.Wait()
	for name, factory := range s.sessionRecipes() {
		group.Start(name+"/timeouts", func(t *testing.T) { outlastsTimeouts(s.rig(t, factory)) })
		group.Start(name+"/lease", func(t *testing.T) { recipetest.New(t, s.front, factory, shortLease).WarnsCutHolder() })
	}
}

// forgetsWaiters has a queued waiter leave in each way, while the key stays held.
func (s site) forgetsWaiters(r recipetest.Rig) {
	r.Take(r.Open(), "a")
	for _, way := range []struct{ cancel, close bool }{{cancel: true}, {close: true}, {cancel: true, close: true}} {
		waiter := r.Open()
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		failed := make(chan error, 1)
		go func() {
			_, err := waiter.Acquire(ctx, "a")
			failed <- err
		}()
		s.await(r.T, s.waits, 1)
		if way.cancel {
			cancel()
		} else {
			must(r, waiter.Close())
		}
		if <-failed == nil {
			r.Fatal("a held key was granted")
		}
		if way.close {
			must(r, waiter.Close())
		}
		s.await(r.T, s.waits, 0)
	}
}

// outlastsTimeouts holds and waits for over twice the site's timeouts, as a
// recipe tries twice.
func outlastsTimeouts(r recipetest.Rig) {
	hold, waiter := r.Take(r.Open(), "a"), r.Open()
	ctx, cancel := context.WithTimeout(r.Context(), 2500*time.Millisecond)
	defer cancel()
	if _, err := waiter.Acquire(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) {
		r.Errorf("the wait ended with %v", err)
	}
	must(r, hold.Release(r.Context()))
	r.Pass(waiter, "a")
}

func (s site) opensInTheLastPlace(t *testing.T) {
	r := s.rig(t, s.named)
	r.Pass(r.Open(), "a")
}

func (s site) refusesSharedSessions(t *testing.T) {
	for _, settings := range []string{
		"pool_mode = transaction",
		"pool_mode = transaction\nserver_round_robin = 1",
		"pool_mode = transaction\ndefault_pool_size = 1",
		"pool_mode = statement",
	} {
		t.Run(settings, func(t *testing.T) {
			pooled := s.pooled(t, settings)
			recipetest.Together(t, s.recipes(), func(t *testing.T, factory lock.Factory) {
				locker, err := factory(t.Context(), pooled.rig(t, factory).Config)
				if err == nil {
					_ = locker.Close()
				}
				if !strings.Contains(fmt.Sprint(err), "pool_mode = session") {
					t.Errorf("opening gave %v", err)
				}
			})
			// The pool's sessions go on to serve others, so they must be as they were.
			s.await(t, `SELECT count(*) FROM pg_stat_activity LEFT JOIN pg_locks USING (pid)
				WHERE usename = 'app' AND (locktype = 'advisory' OR query ILIKE '%SET%')`, 0)
		})
	}
}

// finishesHandshakes gives up while a connection is being made. A stock server
// bars a remote host after 100 handshakes in a row that were broken off.
func (s site) finishesHandshakes(t *testing.T) {
	const aborted = "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'ABORTED_CONNECTS'"
	before := s.count(t, aborted)
	r := s.rig(t, s.named)
	client, path := r.OpenLinked()
	cut := path.Cut(link.Replies)
	for range 5 {
		r.Refused(client, "a", 50*time.Millisecond)
	}
	cut.Heal()
	r.Pass(client, "a")
	if n := s.count(t, aborted) - before; n != 0 {
		t.Errorf("%d handshakes were broken off", n)
	}
}
