package trial

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/cluster"
	redisservice "lockbench/cluster/redis"
	zkservice "lockbench/cluster/zookeeper"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/lock/memory"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
)

// shortest is the least time in which a scenario tries each of its faults.
func shortest(t *testing.T, s scenario.Scenario, service cluster.Service) time.Duration {
	t.Helper()
	series, err := Prepare(t.Context(), s, []rig.Subject{{Name: "any", Service: service, Factory: memory.New()}})
	if err != nil {
		t.Fatal(err)
	}
	return max(time.Second, series.trials[0].draft.Shortest().Truncate(time.Second)+time.Second)
}

func expectDoubt(t *testing.T, got results.Trial, cause string) {
	t.Helper()
	if expectVerdict(t, got, checker.Inconclusive); !strings.Contains(strings.Join(got.Doubts, "\n"), cause) {
		t.Errorf("the doubts are %q, want %q", got.Doubts, cause)
	}
}

func TestOneWorkerShowsNoExclusion(t *testing.T) {
	got := runOne(t, quick(func(s *scenario.Scenario) { s.Workers = []int{1} }), rig.Subject{Name: "open", Factory: openLock(0)})
	if verdict := got.Checks[checker.Exclusion].Verdict; verdict != checker.Skipped {
		t.Errorf("exclusion is %s", verdict)
	}
}

func TestALockThatNeverUsesItsServersDoesNotPass(t *testing.T) {
	for name, c := range map[string]struct {
		service cluster.Service
		faults  []string
	}{
		"under faults":          {redisservice.Service{}, []string{"pause"}},
		"by Redis's counts":     {redisservice.Service{}, nil},
		"by ZooKeeper's counts": {zkservice.Service{}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			testbed.Require(t, c.service, testbed.Local)
			t.Parallel()
			s := under(c.faults...)
			s.Lease = time.Second
			s.Duration = shortest(t, s, c.service)
			expectDoubt(t, runOne(t, s, rig.Subject{Name: "memory", Service: c.service, Factory: memory.New()}), "no traffic reached the servers")
		})
	}
}

func TestWorkersThatShareAConnectionDoNotPass(t *testing.T) {
	service := redisservice.Service{}
	testbed.Require(t, service, testbed.Local)
	t.Parallel()
	var once sync.Once
	var shared lock.Locker
	factory := func(ctx context.Context, config lock.Config) (_ lock.Locker, err error) {
		once.Do(func() { shared, err = defects{}.open(ctx, config) })
		return acquireFunc(shared.Acquire), err
	}
	s := under("delay:links")
	s.Workers = []int{3}
	s.Duration = shortest(t, s, service)
	got := runOne(t, s, rig.Subject{Name: "shared", Service: service, Factory: factory})
	defer shared.Close()
	expectDoubt(t, got, "its own link carried nothing")
}

func TestAHangIsNotExcusedByADriverThatIsLateNowAndThen(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out a hang")
	}
	t.Parallel()
	s := quick(func(s *scenario.Scenario) { s.Duration, s.FailFast = hangLength+time.Second, true })
	expectVerdict(t, runOne(t, s, inDrivers(t, "hanging")), checker.Fail, checker.Progress)
}

// afterAWhile is the in-process lock, with all holds but its first few passed through a defect.
func afterAWhile(defect func(lock.Hold) lock.Hold) rig.Subject {
	var grants atomic.Int64
	return rig.Subject{Name: "spoiled", Factory: altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		hold, err := sound.Acquire(ctx, key)
		if err == nil && grants.Add(1) > 6 {
			hold = defect(hold)
		}
		return hold, err
	})}
}

func TestALockWhoseTokensStopFails(t *testing.T) {
	got := runOne(t, quick(), afterAWhile(func(hold lock.Hold) lock.Hold { return lock.BareHold(hold.Release) }))
	expectVerdict(t, got, checker.Fail, checker.Fencing)
}

func TestALockWhoseReleasesBeginToFailDoesNotPass(t *testing.T) {
	got := runOne(t, quick(), afterAWhile(func(hold lock.Hold) lock.Hold { return complainingHold{hold} }))
	expectDoubt(t, got, "releases")
}
