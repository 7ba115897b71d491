package zookeeper_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"go.uber.org/goleak"

	"lockbench/cluster"
	service "lockbench/cluster/zookeeper"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
	"lockbench/lock/zookeeper"
	"lockbench/lock/zookeeper/bugs"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var correct = map[string]lock.Factory{
	"zk":         zookeeper.New,
	"zk-herd":    zookeeper.NewHerd,
	"zk-single":  zookeeper.NewSingle,
	"zk-handoff": zookeeper.NewHandoff,
}

// steady is an ensemble whose nodes wait half a minute for each other, so that a
// stall, also of the links between them, sets off no election.
type steady struct{ service.Service }

func (s steady) Launch(at cluster.Placement) (cluster.Launch, error) {
	launch, err := s.Service.Launch(at)
	if err == nil {
		launch.Files["zoo.cfg"] += "syncLimit=150\n" // the last one counts
	}
	return launch, err
}

// TestOnEnsemble shares one ensemble, and faults its servers last.
func TestOnEnsemble(t *testing.T) {
	t.Parallel()
	ensemble := testbed.Start(t, steady{}, testbed.Local, cluster.Options{Partitionable: true})
	group := func(name string, fill func(*recipetest.Group, *cluster.Cluster)) {
		t.Run(name, func(t *testing.T) {
			g := &recipetest.Group{T: t}
			defer g.Wait()
			fill(g, ensemble)
		})
	}
	for name, factory := range correct {
		group(name, func(g *recipetest.Group, _ *cluster.Cluster) {
			pass(g, ensemble, factory, allSchedules())
			pass(g, ensemble, factory, features)
		})
	}
	group("queues", testQueues)
	group("models", testModels)
	group("sequence limit", testSequenceLimit)
	group("handoff hazards and slow links", func(g *recipetest.Group, _ *cluster.Cluster) { // both mostly wait
		pass(g, ensemble, zookeeper.NewHandoff, handoffHazards)
		testSlowLink(g, ensemble)
	})
	group("defects", testDefects)
	t.Run("follower cut from leader", func(t *testing.T) { testCutFollower(t, ensemble) })
	t.Run("leader killed", func(t *testing.T) { testLeaderKilled(t, ensemble) })
}

func pass(g *recipetest.Group, ensemble *cluster.Cluster, factory lock.Factory, schedules map[string]schedule) {
	for name, schedule := range schedules {
		g.Start(name, func(t *testing.T) {
			s := newStage(t, ensemble, factory)
			schedule(s)
			s.must(s.verdict())
		})
	}
}

// testSlowLink ends waits at every point between two pings.
func testSlowLink(g *recipetest.Group, ensemble *cluster.Cluster) {
	// The round trips leave little margin.
	witness := recipetest.New(g.T, ensemble, zookeeper.New, longLease).Witness(slowLease / 50)
	for name := range queues {
		for wait := slowLease * 2 / 3; wait < slowLease; wait += slowLease / 16 {
			pass(g, ensemble, correct[name], map[string]schedule{
				fmt.Sprint(name, " after ", wait.Round(time.Millisecond)): func(s *stage) { slowLink(s, witness, wait) },
			})
		}
	}
}

// testDefects shows that the schedules can fail, and each for the right reason.
func testDefects(g *recipetest.Group, ensemble *cluster.Cluster) {
	witness := recipetest.New(g.T, ensemble, zookeeper.New, longLease).Witness(glance / 2)
	catch := func(name string, factory lock.Factory, schedule schedule, want error) {
		g.Start(name, func(t *testing.T) {
			s := newStage(t, ensemble, factory)
			s.patience = 4 * shortLease
			if schedule(s); !errors.Is(s.verdict(), want) {
				// After a stall, the schedule may have moved on before the bug showed.
				witness.Must(t, errors.Join(fmt.Errorf("the verdict lacks %w", want), s.verdict()))
			}
		})
	}
	checks := map[string]error{"exclusion": errExclusion, "fencing": errFencing, "progress": errProgress}
	triggers := map[string]string{
		"bug-zk-deaf-holder":      "cut holder",
		"bug-zk-cancel-leak":      "cancel at reply 1",
		"bug-zk-double-create":    "lost reply 1",
		"bug-zk-forgotten-delete": "lost delete request",
		"bug-zk-sleeping-waiter":  "cut waiter",
		"bug-zk-blind-release":    "cut holder",
		"bug-zk-stale-grant":      "cut waiter",
		"bug-zk-flat-token":       "no fault",
		"bug-zk-no-lock":          "no fault",
	}
	schedules := allSchedules()
	for _, bug := range bugs.All() {
		trigger := triggers[bug.Name]
		catch(bug.Name, bug.New, schedules[trigger], checks[bug.Check])
		if trigger != "no fault" {
			pass(g, ensemble, bug.New, map[string]schedule{bug.Name + " hides without a fault": noFault})
		}
	}

	pass(g, ensemble, zookeeper.NewLibrary, map[string]schedule{
		"library works without a fault": noFault,
		"library unlocks when given up": cancelled(1),
	})
	catch("library tells no holder", zookeeper.NewLibrary, cutHolder, errExclusion)
	catch("library leaves an orphan", zookeeper.NewLibrary, trapped(link.Replies, 2, link.Break), errProgress)
	catch("library stays locked", zookeeper.NewLibrary, lostDelete(link.Replies), zk.ErrDeadlock)

	pass(g, ensemble, zookeeper.NewTutorial, map[string]schedule{"tutorial works alone": func(s *stage) {
		s.contend(1, 0, func(round int) bool { return round < 5 })
	}})
	catch("tutorial hangs", zookeeper.NewTutorial, func(s *stage) {
		s.contend(2, 0, func(round int) bool { return round < 100_000 })
	}, context.DeadlineExceeded)
}

// fromRecipe is a factory for a recipe that depends on the configuration.
func fromRecipe(recipe func(lock.Config) locker.Recipe) lock.Factory {
	return func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		return locker.Open(ctx, config, recipe(config))
	}
}

// queues make the recipes that number their nodes, with so many numbers.
var queues = map[string]func(config lock.Config, numbers int) locker.Recipe{
	"zk-handoff": zookeeper.HandoffRecipe,
	"zk": func(_ lock.Config, numbers int) locker.Recipe {
		return func(s *session.Session, dir string) locker.Claim {
			ticket := queue.NewTicket(s, dir)
			ticket.Numbers = numbers
			return ticket
		}
	},
}

func testQueues(g *recipetest.Group, ensemble *cluster.Cluster) {
	for name, recipe := range queues {
		short := fromRecipe(func(c lock.Config) locker.Recipe { return recipe(c, 7) })
		pass(g, ensemble, short, map[string]schedule{name + " runs out of numbers": func(s *stage) {
			noFault(s)
			l, outsider := s.client(), s.outsider()
			s.take(l)
			if n, _ := queue.Number(s.awaitNodes(outsider, 1)[0]); n >= 7 {
				s.Errorf("number %d was served", n)
			}
		}})
		pass(g, ensemble, correct[name], map[string]schedule{
			name + " serves in order":       servesInOrder,
			name + " frozen as it is woken": frozenAtGrant(recipe),
		})
	}
}

func servesInOrder(s *stage) {
	outsider, hold := s.outsider(), s.take(s.client())
	var line []*request
	for i := range 6 {
		line = append(line, s.ask(s.client()))
		s.awaitNodes(outsider, i+2)
	}
	for _, r := range line { // one that was overtaken would wait for ever
		s.release(hold)
		hold = s.await(r)
	}
}

// frozenClaim stops between learning that it is first and saying so.
type frozenClaim struct {
	locker.Claim
	freeze func()
}

func (c frozenClaim) Wait(ctx context.Context) (uint64, error) {
	defer c.freeze()
	return c.Claim.Wait(ctx)
}

func frozenAtGrant(recipe func(lock.Config, int) locker.Recipe) schedule {
	return func(s *stage) {
		other := s.client()
		frozen, thawed := make(chan struct{}), make(chan struct{})
		var armed atomic.Bool
		s.factory = fromRecipe(func(config lock.Config) locker.Recipe {
			claim := recipe(config, queue.Numbers)
			return func(session *session.Session, dir string) locker.Claim {
				return frozenClaim{claim(session, dir), func() {
					if armed.Swap(false) {
						close(frozen)
						<-thawed
					}
				}}
			}
		})
		victim, through := s.victim(shortLease)
		armed.Store(true)
		waiting := s.ask(victim)
		<-frozen
		cut := through.Cut(link.Both)
		next := s.take(other)
		close(thawed)
		time.Sleep(glance)
		s.stillWaits(waiting)
		cut.Heal()
		s.release(next)
		s.release(s.await(waiting))
	}
}

// localRenewal asks only its own server whether its node stands.
type localRenewal struct{ *queue.Ticket }

func (t localRenewal) Confirm() error {
	return t.Write(func(c *zk.Conn) error {
		_, _, err := c.Get(t.Path(t.Name))
		return err
	})
}

// testCutFollower has a follower go on answering its clients for longer than their
// sessions last at the leader.
func testCutFollower(t *testing.T, ensemble *cluster.Cluster) {
	leader, err := ensemble.AwaitLeader(t.Context())
	recipetest.Must(t, err)
	follower, endpoints := (leader+1)%3, ensemble.Endpoints()
	type contest struct {
		*stage
		victim, other lock.Locker
	}
	contests := map[string]contest{}
	factories := maps.Clone(correct)
	factories["local renewal"] = fromRecipe(func(lock.Config) locker.Recipe {
		return func(s *session.Session, dir string) locker.Claim { return localRenewal{queue.NewTicket(s, dir)} }
	})
	for name, factory := range factories {
		s := newStage(t, ensemble, factory)
		victim := s.open(endpoints[follower:follower+1], shortLease)
		contests[name] = contest{s, victim, s.open(endpoints[leader:leader+1], longLease)}
	}

	// The witness keeps to the leader, which the partition leaves with its quorum.
	beside := recipetest.New(t, ensemble, zookeeper.New, longLease)
	beside.Config.Endpoints = endpoints[leader : leader+1]
	witness := beside.Witness(glance)

	waiting := map[string]*request{}
	for name, c := range contests {
		c.take(c.victim)
		waiting[name] = c.ask(c.other)
	}
	edges := []cluster.Edge{{From: follower, To: leader}, {From: leader, To: follower}}
	recipetest.Must(t, ensemble.Partition(t.Context(), edges))
	for name, c := range contests {
		c.release(c.await(waiting[name]))
	}
	_, err = ensemble.Heal(t.Context())
	recipetest.Must(t, errors.Join(err, ensemble.AwaitHealthy(t.Context())))
	for name := range correct {
		if err := contests[name].verdict(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if contests["local renewal"].verdict() == nil { // a stall can make it give up early
		witness.Must(t, errors.New("the partition did not catch a lock that trusts its follower"))
	}
}

func testLeaderKilled(t *testing.T, ensemble *cluster.Cluster) {
	var (
		rounds atomic.Int64
		stop   atomic.Bool
	)
	g := &recipetest.Group{T: t}
	defer g.Wait()
	defer stop.Store(true)
	for name, factory := range correct {
		pass(g, ensemble, factory, map[string]schedule{name: func(s *stage) {
			s.contend(6, 0, func(int) bool { rounds.Add(1); return !stop.Load() })
			s.cycle(s.client())
		}})
	}
	for range 2 {
		goal := rounds.Load() + 300
		testbed.Eventually(t, "the clients are busy", func() bool { return rounds.Load() > goal })
		leader, err := ensemble.AwaitLeader(t.Context())
		if err == nil {
			err = errors.Join(ensemble.Kill(t.Context(), leader), ensemble.Restart(t.Context(), leader), ensemble.AwaitHealthy(t.Context()))
		}
		recipetest.Must(t, err)
	}
}

func TestOpenFailsWithTheCause(t *testing.T) {
	refusing := link.New()
	addr, err := refusing.Listen(link.Route{})
	recipetest.Must(t, err)
	refusing.Close()
	for want, config := range map[string]lock.Config{
		"no ZooKeeper endpoints": {Lease: time.Second},
		"at least 1ms":           {Endpoints: []string{addr.String()}},
		"read the CA file":       {Endpoints: []string{addr.String()}, Lease: time.Second, TLS: &lock.TLS{CAFile: t.TempDir()}},
		addr.String():            {Endpoints: []string{addr.String()}, Lease: time.Second},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), glance)
		if _, err := zookeeper.New(ctx, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		cancel()
	}
}
