package locktest_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lockbench/lock"
	"lockbench/lock/memory"
	"lockbench/locktest"
)

// failures keeps what would fail the test.
type failures struct {
	testing.TB
	text string
}

func (f *failures) Error(args ...any) { f.text += fmt.Sprint(args...) }

func TestAnInconclusiveTrialFailsTheTest(t *testing.T) {
	once := &failures{TB: t}
	locktest.Run(once, nil, memory.New(), func(s *locktest.Scenario) {
		s.Nemesis, s.Duration, s.Warmup = nil, 100*time.Millisecond, 0
		s.Workers, s.Require = []int{1}, []string{"exclusion"} // which one worker cannot show
	})
	if !strings.Contains(strings.ToLower(once.text), "inconclusive") {
		t.Errorf("got %q", once.text)
	}
}

func TestSharedClientsAreLeftToTheTrial(t *testing.T) {
	once := &failures{TB: t}
	locktest.Run(once, nil, func(context.Context, lock.Config) (lock.Locker, error) { return threadsGoFree{}, nil },
		func(s *locktest.Scenario) {
			s.Nemesis, s.Duration, s.Warmup = []string{"cancel"}, time.Second, 0
			s.Workers, s.WorkersPerClient = []int{4}, 2
		})
	if !strings.Contains(once.text, "exclusion") || !strings.Contains(once.text, "To replay the same faults") {
		t.Errorf("got %q", once.text)
	}
}

// threadsGoFree grants everything.
type threadsGoFree struct{}

func (threadsGoFree) Acquire(context.Context, string) (lock.Hold, error) {
	return lock.BareHold(func(context.Context) error { return nil }), nil
}
func (threadsGoFree) Close() error          { return nil }
func (l threadsGoFree) Thread() lock.Locker { return l }

// The copy of the binary has its own lock send the signal, in mid-trial.
func TestASignalEndsTheTestBinaryAfterCleaningUp(t *testing.T) {
	const variable = "LOCKBENCH_TEST_SIGNAL"
	if number, err := strconv.Atoi(os.Getenv(variable)); err == nil {
		open := memory.New()
		t.Run("trial", func(t *testing.T) {
			locktest.Run(t, nil, func(ctx context.Context, config lock.Config) (lock.Locker, error) {
				_ = syscall.Kill(os.Getpid(), syscall.Signal(number))
				return open(ctx, config)
			}, func(s *locktest.Scenario) { s.Nemesis, s.Workers, s.Duration = nil, []int{1}, time.Hour })
		})
		time.Sleep(time.Minute) // the tests that would follow
		return
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		tmp := t.TempDir()
		cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d", variable, signal), "TMPDIR="+tmp)
		output, _ := cmd.CombinedOutput()
		left, _ := os.ReadDir(tmp)
		if cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal || len(left) > 0 || !strings.Contains(string(output), "interrupted") {
			t.Errorf("after %v it ended with %v and left %v:\n%s", signal, cmd.ProcessState, left, output)
		}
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
