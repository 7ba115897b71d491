package locktest_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"lockbench/cluster/redis"
	"lockbench/internal/testbed"
	"lockbench/lock/memory"
	recipes "lockbench/lock/redis"
	"lockbench/locktest"
)

// failures keeps what would fail the test.
type failures struct {
	testing.TB
	text string
}

func (f *failures) Error(args ...any) { f.text += fmt.Sprint(args...) }

func processFaults(s *locktest.Scenario) {
	s.Nemesis, s.Seed = []string{"pause-client:holder", "kill-client:holder"}, 7
	s.Duration = 6 * time.Second
}

// The two calls share a test, so each copy of the binary has to find its own.
func TestFreezesAndKillsReachTheRightLock(t *testing.T) {
	service := redis.Service{Durable: true}
	testbed.Require(t, service, testbed.Local)
	fmt.Println("what a test prints does not disturb the protocol")

	spin := &failures{TB: t}
	locktest.Run(spin, service, recipes.NewSpin, processFaults)
	locktest.Run(t, service, recipes.NewFenced, processFaults)

	for _, want := range []string{"fencing", "LOCKBENCH_SEED=7 go test", "-run '^TestFreezesAndKillsReachTheRightLock$'"} {
		if !strings.Contains(spin.text, want) {
			t.Errorf("the failure lacks %q:\n%s", want, spin.text)
		}
	}
}

func TestAnInconclusiveTrialFailsTheTest(t *testing.T) {
	once := &failures{TB: t}
	locktest.Run(once, nil, memory.New(), func(s *locktest.Scenario) {
		s.Nemesis, s.Duration, s.Warmup, s.Rate = nil, 100*time.Millisecond, 0, 0.01 // one request, so no handoff
	})
	if !strings.Contains(strings.ToLower(once.text), "inconclusive") {
		t.Errorf("got %q", once.text)
	}
}

func TestBenchmarkReportsItsFigures(t *testing.T) {
	result := testing.Benchmark(func(b *testing.B) {
		locktest.Benchmark(b, nil, memory.New(), func(s *locktest.Scenario) { s.Duration = time.Second })
	})
	if rate := result.Extra["acquisitions/s"]; rate <= 0 || rate > 1001 || result.Extra["p99-ns"] < result.Extra["p50-ns"] {
		t.Errorf("with holds of 1 ms it reports %v", result.Extra)
	}
}

func TestImportingItCompilesNoOtherBackend(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", "lockbench/locktest", "lockbench/cluster/zookeeper").Output()
	if err != nil || !strings.Contains(string(deps), "go-zookeeper") {
		t.Fatalf("go list: %v", err)
	}
	for _, library := range []string{"go-redis", "redsync", "pgx", "go-sql-driver", "go.etcd.io"} {
		if strings.Contains(string(deps), library) {
			t.Errorf("it compiles %s", library)
		}
	}
}
