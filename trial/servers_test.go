package trial

import (
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/cluster"
	redisservice "lockbench/cluster/redis"
	zkservice "lockbench/cluster/zookeeper"
	"lockbench/internal/testbed"
	"lockbench/lock/redis"
	"lockbench/lock/zookeeper"
	"lockbench/rig"
	"lockbench/scenario"
)

func under(faults ...string) scenario.Scenario {
	s := scenario.Default()
	s.Nemesis, s.Seed, s.Warmup = faults, 1, 0
	return s
}

func TestCountersShowTheHerdAcrossAnElection(t *testing.T) {
	testbed.Require(t, zkservice.Service{}, testbed.Local)
	s := under("kill:leader")
	s.Workers, s.Duration = []int{32}, 6*time.Second
	summary, err := runSeries(t.Context(), t, s,
		rig.Subject{Name: "zk", Service: zkservice.Service{}, Factory: zookeeper.New},
		rig.Subject{Name: "herd", Service: zkservice.Service{}, Factory: zookeeper.NewHerd})
	if err != nil {
		t.Fatal(err)
	}
	for i, bounds := range [][2]float64{{0.7, 1.3}, {15, 100}} {
		got := summary.Trials[i]
		expectVerdict(t, got, checker.Pass)
		if got.WakeupsPerHandoff == nil {
			t.Fatalf("%s: no wake-ups were counted", got.Recipe)
		}
		if wakeups := *got.WakeupsPerHandoff; wakeups < bounds[0] || wakeups > bounds[1] {
			t.Errorf("%s: %.1f wake-ups a handoff, want %v", got.Recipe, wakeups, bounds)
		}
	}
}

func TestServerFaultsAreConfirmedInEachRuntime(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		testbed.Require(t, zkservice.Service{}, runtime)
		s := under("pause:majority", "partition:majority", "partition:one-way", "partition:bridge", "kill:follower", "delay:servers")
		s.Runtime = runtime.Name()
		got := runOne(t, s, rig.Subject{Name: "zk", Service: zkservice.Service{}, Factory: zookeeper.New})
		expectVerdict(t, got, checker.Pass)
		for _, fault := range got.Faults {
			if !fault.Confirmed {
				t.Errorf("%s was not confirmed", fault.Label())
			}
		}
	})
}

// A closed loop has only its 8 waits in the pause, far fewer than 1 in 100.
func TestAnOpenLoopCountsThePauseForEveryRequestDueInIt(t *testing.T) {
	service := redisservice.Service{}
	testbed.Require(t, service, testbed.Local)
	s := under("pause")
	s.Rate, s.Duration, s.Allow = 200, 3*time.Second, []string{"exclusion", "fencing"}
	got := runOne(t, s, rig.Subject{Name: "spin", Service: service, Factory: redis.NewSpin})
	pause := time.Duration(got.Faults[0].EndNS - got.Faults[0].StartNS)
	if median := time.Duration(got.AcquireNS.P50); median < pause/5 {
		t.Errorf("a pause of %v in %v left a median wait of %v", pause, s.Duration, median)
	}
}
