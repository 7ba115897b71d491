package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"lockbench/checker"
	"lockbench/lock"
	"lockbench/lock/memory"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
)

type acquireFunc func(ctx context.Context, key string) (lock.Hold, error)

func (f acquireFunc) Acquire(ctx context.Context, key string) (lock.Hold, error) { return f(ctx, key) }
func (acquireFunc) Close() error                                                 { return nil }

// altered is the in-process lock with its Acquire passed through a defect.
func altered(defect func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error)) lock.Factory {
	factory := memory.New()
	return func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		sound, err := factory(ctx, config)
		return acquireFunc(func(ctx context.Context, key string) (lock.Hold, error) { return defect(ctx, key, sound) }), err
	}
}

// idleHold releases nothing.
type idleHold struct{ lost chan struct{} }

func (idleHold) Token() uint64                 { return 0 }
func (h idleHold) Lost() <-chan struct{}       { return h.lost }
func (idleHold) Release(context.Context) error { return nil }

func quick(edits ...func(*scenario.Scenario)) scenario.Scenario {
	s := scenario.Default()
	s.Duration, s.Warmup, s.Lease, s.Seed = 300*time.Millisecond, 0, scenario.MinLease, 1
	for _, edit := range edits {
		edit(&s)
	}
	return s
}

func runSeries(ctx context.Context, t *testing.T, s scenario.Scenario, subjects ...rig.Subject) (*results.Summary, error) {
	t.Helper()
	series, err := Prepare(ctx, s, subjects)
	if err != nil {
		t.Fatal(err)
	}
	return series.Run(ctx, t.TempDir())
}

func runOne(t *testing.T, s scenario.Scenario, subject rig.Subject) results.Trial {
	t.Helper()
	summary, err := runSeries(t.Context(), t, s, subject)
	if err != nil {
		t.Fatal(err)
	}
	return summary.Trials[0]
}

func expectVerdict(t *testing.T, got results.Trial, want checker.Verdict, failing ...string) {
	t.Helper()
	ok := got.Verdict == want
	for _, check := range failing {
		ok = ok && got.Checks[check].Verdict == checker.Fail
	}
	if !ok {
		var text strings.Builder
		_ = results.WriteTrialText(&text, got)
		t.Fatalf("got %s, want %s %v:\n%s", got.Verdict, want, failing, &text)
	}
}

func TestASoundLockPassesUnderEveryLoadAndLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for name, edit := range map[string]func(*scenario.Scenario){
		"default":   func(*scenario.Scenario) {},
		"zipf keys": func(s *scenario.Scenario) { s.Keys, s.KeyChoice = 500, "zipf" },
		"open loop": func(s *scenario.Scenario) { s.Rate = 500 },
		"timeouts":  func(s *scenario.Scenario) { s.Timeout = 3 * time.Millisecond },
		"cancels":   func(s *scenario.Scenario) { s.Nemesis, s.Duration = []string{"all"}, time.Second },
	} {
		t.Run(name, func(t *testing.T) {
			got := runOne(t, quick(edit), rig.Subject{Name: "memory", Factory: memory.New()})
			expectVerdict(t, got, checker.Pass)
			if gaveUp := got.Attempts.Failed > 0; gaveUp != (name == "timeouts" || name == "cancels") {
				t.Errorf("%d attempts failed", got.Attempts.Failed)
			}
		})
	}
}

func TestALockThatExcludesNobodyFails(t *testing.T) {
	open := altered(func(context.Context, string, lock.Locker) (lock.Hold, error) { return idleHold{}, nil })
	// Without --fail-fast this would run for an hour.
	s := quick(func(s *scenario.Scenario) {
		s.Duration, s.FailFast, s.Repeat, s.Lease = time.Hour, true, 2, 2*time.Second
	})
	summary, err := runSeries(t.Context(), t, s, rig.Subject{Name: "open", Factory: open})
	if err != nil || len(summary.Trials) != 1 {
		t.Fatalf("got %d trials, %v", len(summary.Trials), err)
	}
	expectVerdict(t, summary.Trials[0], checker.Fail, checker.Exclusion)
}

func TestALockThatReportsEveryHoldLostDoesNotPass(t *testing.T) {
	lost := make(chan struct{})
	close(lost)
	alarmist := altered(func(context.Context, string, lock.Locker) (lock.Hold, error) { return idleHold{lost}, nil })
	if got := runOne(t, quick(), rig.Subject{Name: "alarmist", Factory: alarmist}); got.Verdict == checker.Pass {
		t.Error("it passed")
	}
}

type complainingHold struct{ lock.Hold }

func (h complainingHold) Release(ctx context.Context) error {
	return errors.Join(h.Hold.Release(ctx), errors.New("no such script"))
}

func TestALockWhoseEveryReleaseFailsDoesNotPassAndShowsWhy(t *testing.T) {
	complains := altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		hold, err := sound.Acquire(ctx, key)
		return complainingHold{hold}, err
	})
	got := runOne(t, quick(), rig.Subject{Name: "complains", Factory: complains})
	if expectVerdict(t, got, checker.Inconclusive); !strings.Contains(strings.Join(got.Notes, ""), "no such script") {
		t.Errorf("the notes are %q", got.Notes)
	}
}

// No worker asks for a key twice, so only the probe can find that it has leaked.
func TestTheProbeFindsALeakThatNoWorkerMeets(t *testing.T) {
	var leaked atomic.Bool
	leaky := altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		hold, err := sound.Acquire(ctx, key)
		if err == nil && !leaked.Swap(true) {
			return idleHold{}, nil
		}
		return hold, err
	})
	s := quick(func(s *scenario.Scenario) { s.Workers, s.Keys, s.Rate = []int{1}, 100_000, 20 })
	expectVerdict(t, runOne(t, s, rig.Subject{Name: "leaky", Factory: leaky}), checker.Fail, checker.Progress)
}

func TestCancelFindsALockThatKeepsAGivenUpGrant(t *testing.T) {
	greedy := altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		hold, err := sound.Acquire(ctx, key)
		if err != nil {
			patient, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
			defer cancel()
			_, _ = sound.Acquire(patient, key) // its place in the queue is never given up
		}
		return hold, err
	})
	s := quick(func(s *scenario.Scenario) { s.Nemesis, s.Duration, s.FailFast = []string{"cancel"}, time.Minute, true })
	expectVerdict(t, runOne(t, s, rig.Subject{Name: "greedy", Factory: greedy}), checker.Fail, checker.Progress)
}

func TestAPanicInTheRecipeIsAnErrorWithItsStack(t *testing.T) {
	for name, factory := range map[string]lock.Factory{
		"open":    func(context.Context, lock.Config) (lock.Locker, error) { panic("boom") },
		"acquire": altered(func(context.Context, string, lock.Locker) (lock.Hold, error) { panic("boom") }),
	} {
		summary, err := runSeries(t.Context(), t, quick(), rig.Subject{Name: name, Factory: factory})
		if err == nil || !strings.Contains(err.Error(), "panicked: boom") || !strings.Contains(err.Error(), "trial_test.go") || summary.Verdict == checker.Pass {
			t.Errorf("%s: got %s, %v", name, summary.Verdict, err)
		}
	}
}

func TestARecipeThatIgnoresItsContextIsNamedAndStillJudged(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the time that a recipe has to stop")
	}
	t.Parallel()
	deaf := altered(func(context.Context, string, lock.Locker) (lock.Hold, error) {
		<-t.Context().Done()
		return nil, errors.New("too late")
	})
	summary, err := runSeries(t.Context(), t, quick(), rig.Subject{Name: "deaf", Factory: deaf})
	if err == nil || !strings.Contains(err.Error(), "ignores its context") || summary.Verdict == checker.Pass || len(summary.Trials) != 1 {
		t.Errorf("got %s with %d trials, %v", summary.Verdict, len(summary.Trials), err)
	}
}

// closingLocker ends its calls only when it is closed, as a driver may.
type closingLocker chan struct{}

func (l closingLocker) Acquire(context.Context, string) (lock.Hold, error) {
	<-l
	return nil, errors.New("closed")
}

func (l closingLocker) Close() error {
	close(l)
	return nil
}

func TestAHungLockThatOnlyCloseEndsIsJudgedWithNoError(t *testing.T) {
	t.Parallel()
	hung := func(context.Context, lock.Config) (lock.Locker, error) { return make(closingLocker), nil }
	expectVerdict(t, runOne(t, quick(), rig.Subject{Name: "hung", Factory: hung}), checker.Fail, checker.Progress)
}

func TestRepeatsAreInterleavedAndAnUnfinishedRunIsNeverSavedAsAPass(t *testing.T) {
	a, b := rig.Subject{Name: "a", Factory: memory.New()}, rig.Subject{Name: "b", Factory: memory.New()}
	series, err := Prepare(t.Context(), quick(func(s *scenario.Scenario) { s.Repeat = 2 }), []rig.Subject{a, b})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	series.OnProgress = func(p Progress) {
		if saved, err := results.Load(dir); p.Trial > 1 && (err != nil || saved.Verdict == checker.Pass) {
			t.Errorf("during trial %d the saved summary is %v, %v", p.Trial, saved, err)
		}
	}
	summary, err := series.Run(t.Context(), dir)
	if err != nil || summary.Verdict != checker.Pass {
		t.Fatalf("got %s, %v", summary.Verdict, err)
	}
	var order []string
	for _, trial := range summary.Trials {
		order = append(order, fmt.Sprint(trial.Recipe, trial.Seed))
		if _, err := os.Stat(filepath.Join(dir, trial.Dir, results.HistoryFile)); err != nil {
			t.Error(err)
		}
	}
	if got := strings.Join(order, " "); got != "a1 b1 b2 a2" {
		t.Errorf("the order was %s", got)
	}
}
