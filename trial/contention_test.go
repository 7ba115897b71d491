package trial

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/internal/clock"
	"lockbench/lock"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/workload"
)

// apart is a load whose workers never meet.
func apart(s *scenario.Scenario) {
	s.Rate, s.Hold, s.Lease, s.Duration = 10, workload.Span{}, 2*time.Second, 250*time.Millisecond
}

func TestALockThatExcludesNobodyFailsWhateverTheLoad(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*scenario.Scenario)
		after time.Duration
	}{
		"a low rate":       {edit: func(*scenario.Scenario) {}},
		"two workers":      {edit: func(s *scenario.Scenario) { s.Workers = []int{2} }},
		"long thinking":    {edit: func(s *scenario.Scenario) { s.Rate, s.Think = 0, workload.Span{Min: time.Second, Max: 3 * time.Second} }},
		"many keys":        {edit: func(s *scenario.Scenario) { s.Keys, s.Hold = 100_000, workload.Span{Min: time.Millisecond} }},
		"a short timeout":  {edit: func(s *scenario.Scenario) { s.Timeout = time.Millisecond }, after: 5 * time.Millisecond},
		"slow grants":      {edit: func(*scenario.Scenario) {}, after: 80 * time.Millisecond},
		"very slow grants": {edit: func(*scenario.Scenario) {}, after: 600 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := runOne(t, quick(apart, c.edit), rig.Subject{Name: "open", Factory: openLock(c.after)})
			expectVerdict(t, got, checker.Fail, checker.Exclusion)
		})
	}
}

func TestEachDriverMeetsItselfAndEveryOther(t *testing.T) {
	for name, c := range map[string]struct {
		drivers []string
		want    checker.Verdict
	}{
		"no lock":          {[]string{"open"}, checker.Fail},
		"a lock each":      {[]string{"memory", "memory"}, checker.Fail},
		"the first barges": {[]string{"barging", "careful"}, checker.Fail},
		"the last barges":  {[]string{"careful", "careful", "barging"}, checker.Fail},
		"all careful":      {[]string{"careful", "careful"}, checker.Pass},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := runOne(t, quick(apart), inDrivers(t, c.drivers...))
			if expectVerdict(t, got, c.want); got.Checks[checker.Exclusion].Verdict != c.want {
				t.Errorf("exclusion is %s", got.Checks[checker.Exclusion].Verdict)
			}
		})
	}
}

// The lock is slow until the last moments of the warm-up, so that over 100
// requests are overdue by then, and quick afterwards.
func TestAnOpenLoopCarriesNoBacklogIntoTheMeasuredTime(t *testing.T) {
	t.Parallel()
	const rate, warmup = 200, time.Second
	var asked atomic.Int64
	var quickFrom time.Time
	cold := altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		hold, err := sound.Acquire(ctx, key)
		if err != nil {
			return nil, err
		}
		if asked.Add(1) == 10 {
			quickFrom = time.Now().Add(warmup)
		}
		clock.Sleep(ctx, time.Until(quickFrom))
		return hold, nil
	})
	s := quick(apart, func(s *scenario.Scenario) { s.Rate, s.Warmup, s.Workers = rate, warmup, []int{64} })
	got := runOne(t, s, rig.Subject{Name: "cold", Factory: cold})
	expectVerdict(t, got, checker.Pass)
	if due := 1 + int64(rate*time.Duration(got.MeasuredNS).Seconds()); got.Acquisitions == 0 || got.Acquisitions > due {
		t.Errorf("%d grants were measured, in a time in which %d requests fell due", got.Acquisitions, due)
	}
}
