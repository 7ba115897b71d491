package trial

import (
	"context"
	"slices"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/lock"
	"lockbench/lock/memory"
	"lockbench/rig"
	"lockbench/scenario"
)

func TestAllFaultsWithNoDurationAreEachConfirmedHoweverSlowTheLock(t *testing.T) {
	t.Parallel()
	slow := altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		time.Sleep(30 * time.Millisecond)
		return sound.Acquire(ctx, key)
	})
	s := quick(func(s *scenario.Scenario) { s.Nemesis, s.Duration = []string{"all"}, 0 })
	series, err := Prepare(t.Context(), s, []rig.Subject{{Name: "slow", Factory: slow}})
	if err != nil {
		t.Fatal(err)
	}
	// This leaves no time to spare, as on a machine that is far too busy.
	series.Scenario.Duration = series.trials[0].draft.Usual()
	summary, err := series.Run(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	got := summary.Trials[0]
	if expectVerdict(t, got, checker.Pass); len(got.Unreached) > 0 || !slices.Contains(got.Nemesis, "cancel:waiter") {
		t.Errorf("a pass depended on %v, and %v were not reached", got.Nemesis, got.Unreached)
	}
}

func TestACancelThatTheLockIgnoresIsNotConfirmed(t *testing.T) {
	t.Parallel()
	deaf := altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		return sound.Acquire(context.WithoutCancel(ctx), key)
	})
	s := quick(func(s *scenario.Scenario) { s.Nemesis, s.Duration = []string{"cancel"}, time.Second })
	expectDoubt(t, runOne(t, s, rig.Subject{Name: "deaf", Factory: deaf}), "cancel was asked for but never confirmed")
}

// If a hold had to run its course, this would take hours.
func TestATrialEndsHoweverLongItsHolds(t *testing.T) {
	for name, edit := range map[string]func(*scenario.Scenario){
		"closed loop": func(*scenario.Scenario) {},
		"open loop":   func(s *scenario.Scenario) { s.Rate, s.Warmup = 100, 50*time.Millisecond },
		"faults":      func(s *scenario.Scenario) { s.Nemesis, s.Duration = []string{"cancel"}, time.Second },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := quick(edit, func(s *scenario.Scenario) { s.Hold.Min = time.Hour })
			expectVerdict(t, runOne(t, s, rig.Subject{Name: "memory", Factory: memory.New()}), checker.Pass)
		})
	}
}
