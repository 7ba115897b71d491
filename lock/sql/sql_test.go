package sql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"lockbench/cluster"
	mariadb "lockbench/cluster/mysql"
	pg "lockbench/cluster/postgres"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = recipetest.Must

// shortLease is for tests that wait for it to run out.
const shortLease = 3 * time.Second

type database struct {
	service               cluster.Service
	dialect               *dialect
	row, forUpdate, named lock.Factory
}

func eachDatabase(t *testing.T, test func(*testing.T, database)) {
	t.Parallel()
	for _, db := range []database{
		{pg.Service{}, postgres, NewPostgresRow, NewPostgresForUpdate, NewPostgresAdvisory},
		{mariadb.Service{}, mySQL, NewMySQLRow, NewMySQLForUpdate, NewMySQLGetLock},
	} {
		t.Run(db.service.Software().Backend, func(t *testing.T) {
			t.Parallel()
			test(t, db)
		})
	}
}

func (db database) start(t *testing.T) *cluster.Cluster {
	return testbed.Start(t, db.service, testbed.Local, cluster.Options{})
}

func (db database) sessionRecipes() map[string]lock.Factory {
	return map[string]lock.Factory{"for-update": db.forUpdate, "named": db.named}
}

func (db database) recipes() map[string]lock.Factory {
	recipes := db.sessionRecipes()
	recipes["row"] = db.row
	return recipes
}

func TestContract(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		c := db.start(t)
		for name, factory := range db.recipes() {
			t.Run(name, func(t *testing.T) {
				r := recipetest.New(t, c, factory, recipetest.LongLease)
				r.Excludes(24, 5)
				r.KeepsKeysApart()
				r.ForgetsCancelledWaiter()
			})
		}
	})
}

// The lease is too long to mend anything here: the recipe has to.
func TestFaultAtEachMessageLeavesNoOrphan(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		c := db.start(t)
		for name, factory := range db.recipes() {
			for _, direction := range []link.Direction{link.Requests, link.Replies} {
				for _, action := range []link.Action{link.Break, link.Hold} {
					t.Run(fmt.Sprintf("%s/direction %d/action %d", name, direction, action), func(t *testing.T) {
						nth := 1
						for faultAt(recipetest.New(t, c, factory, recipetest.LongLease), direction, nth, action) {
							nth++
						}
						if nth < 3 {
							t.Errorf("only %d messages were hit", nth-1)
						}
					})
				}
			}
		}
	})
}

// faultAt breaks the nth message of an acquire and release, or holds it while
// the caller gives up. It says whether there was such a message.
func faultAt(r recipetest.Rig, direction link.Direction, nth int, action link.Action) bool {
	victim, path := r.OpenLinked()
	trap := path.Trap(direction, nth, action)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		if hold, err := victim.Acquire(ctx, "a"); err == nil {
			_ = hold.Release(ctx)
		}
	}()
	select {
	case <-trap.Sprung():
		if action == link.Hold {
			cancel()
			<-done
			time.Sleep(50 * time.Millisecond) // lets a hasty clean-up overtake the held message
		}
	case <-done:
	}
	<-done
	trap.Clear()
	// By the victim's next grant, the held message has had its effect.
	r.Pass(victim, "b")
	r.Pass(r.Open(), "a")
	r.Pass(victim, "a")
	select {
	case <-trap.Sprung():
		return true
	default:
		return false
	}
}

func TestSessionLocksUnderFaults(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		c := db.start(t)
		group := &recipetest.Group{T: t}
		defer group.Wait()
		for name, factory := range db.sessionRecipes() {
			for what, test := range map[string]func(recipetest.Rig){
				"cut holder":        recipetest.Rig.WarnsCutHolder,
				"long hold":         outlastsItsLease,
				"late grant":        refusesLateGrant,
				"broken connection": noticesBrokenConnection,
				"overlap":           overlapsWhenTheServerHearsFirst,
			} {
				group.Start(name+"/"+what, func(t *testing.T) { test(recipetest.New(t, c, factory, shortLease)) })
			}
		}
	})
}

func outlastsItsLease(r recipetest.Rig) {
	witness, idle := r.Witness(r.Config.Lease/8), r.Open()
	hold := r.Take(r.Open(), "a")
	witness.Must(r, r.Refusal(r.WithLease(recipetest.LongLease).Open(), "a", r.Config.Lease*3/2))
	witness.Must(r, hold.Release(r.Context())) // which fails after a loss
	// The server has dropped this client's session, which its caller never learns.
	_, err := idle.Acquire(r.Context(), "a")
	must(r, err)
}

func refusesLateGrant(r recipetest.Rig) {
	steady := r.WithLease(recipetest.LongLease) // so that no ping is counted
	other, otherPath := steady.OpenLinked()
	r.Pass(other, "a")
	counter := otherPath.Trap(link.Replies, 1000, link.Hold)
	hold := r.Take(other, "a")
	replies := counter.Seen()
	must(r, hold.Release(r.Context()))

	victim, path := r.OpenLinked()
	r.Pass(victim, "a")
	trap := path.Trap(link.Replies, replies, link.Hold)
	granted := make(chan error, 1)
	go func() {
		_, err := victim.Acquire(r.Context(), "a")
		granted <- err
	}()
	<-trap.Sprung()
	hold = r.Take(other, "a") // once the victim's session has timed out
	trap.Clear()
	select {
	case err := <-granted:
		r.Fatalf("the victim's acquire gave %v while another holds the key", err)
	case <-time.After(300 * time.Millisecond):
	}
	must(r, hold.Release(r.Context()))
	must(r, <-granted)
}

func noticesBrokenConnection(r recipetest.Rig) {
	r.Config.Lease = time.Hour // so that no ping finds out
	holder, path := r.OpenLinked()
	hold := r.Take(holder, "a")
	path.Close()
	testbed.Eventually(r, "the holder hears of it", func() bool { return recipetest.IsLost(hold) })
	if err := hold.Release(r.Context()); !errors.Is(err, errLost) {
		r.Errorf("the release gave %v", err)
	}
}

// This shows why docs/choosing.md gives these locks no pass for a broken connection.
func overlapsWhenTheServerHearsFirst(r recipetest.Rig) {
	r.Config.Lease = time.Hour
	other := r.Open()
	far, near := testbed.Connect(r, r.Cluster), link.New()
	defer near.Close()
	addr, err := near.Listen(link.Route{Upstream: far.Endpoints[0]})
	must(r, err)
	r.Config.Endpoints = []string{addr.String()}
	hold := r.Take(r.Open(), "a")

	news := near.Cut(link.Replies)
	far.Close()
	r.Take(other, "a")
	if recipetest.IsLost(hold) {
		r.Error("the holder heard of its loss in time")
	}
	news.Heal()
	testbed.Eventually(r, "the holder hears of it", func() bool { return recipetest.IsLost(hold) })
}

// So does this for a kill, of which a holder hears nothing if the machine went down.
func overlapsAfterRestart(t *testing.T, c *cluster.Cluster, factory lock.Factory) (afterwards func()) {
	r := recipetest.New(t, c, factory, time.Hour)
	holder, path := r.OpenLinked()
	hold := r.Take(holder, "a")
	path.Cut(link.Both)
	return func() {
		r.Take(r.Open(), "a")
		if recipetest.IsLost(hold) {
			t.Error("the holder heard of its loss in time")
		}
	}
}

func TestServerRestart(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
			c := testbed.Start(t, db.service, runtime, cluster.Options{})
			rows, named := recipetest.New(t, c, db.row, recipetest.LongLease), recipetest.New(t, c, db.named, recipetest.LongLease)
			named.CountsRequests()
			rowHold, client := rows.Take(rows.Open(), "a"), named.Open()
			namedHold := named.Take(client, "a")
			namedOverlaps, forUpdateOverlaps := overlapsAfterRestart(t, c, db.named), overlapsAfterRestart(t, c, db.forUpdate)

			rows.SurvivesPauseAndKill()
			namedOverlaps()
			forUpdateOverlaps()
			testbed.Eventually(t, "the holder hears of it", func() bool { return recipetest.IsLost(namedHold) })
			if namedHold.Release(t.Context()) == nil {
				t.Error("a named lock claims to have outlived its server")
			}
			named.Pass(client, "a")
			other := rows.Open()
			if _, err := other.Acquire(t.Context(), "a"); !errors.Is(err, lock.ErrBusy) {
				t.Fatalf("asking for a row that was held across the restart gave %v", err)
			}
			must(t, rowHold.Release(t.Context()))
			rows.Pass(other, "a")
		})
	})
}

func TestBadConfigIsRefused(t *testing.T) {
	one := []string{"127.0.0.1:1"}
	for want, config := range map[string]lock.Config{
		"2 endpoints": {Endpoints: append(one, one...), Lease: time.Second},
		"prefix":      {Endpoints: one, Lease: time.Second, Prefix: `a"; DROP TABLE b; --`},
		"lease":       {Endpoints: one},
		"port":        {Endpoints: []string{"127.0.0.1"}, Lease: time.Second},
	} {
		if _, err := newServer(postgres, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word on the %s", err, want)
		}
	}
}
