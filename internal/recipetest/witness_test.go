package recipetest

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"lockbench/lock"
)

// sluggish is a lock whose next acquire takes as long as it is told to.
type sluggish chan time.Duration

func (sluggish) Close() error { return nil }

func (s sluggish) Acquire(context.Context, string) (lock.Hold, error) {
	select {
	case delay := <-s:
		time.Sleep(delay)
	default:
	}
	return lock.BareHold(func(context.Context) error { return nil }), nil
}

// ending keeps how a test would have ended.
type ending struct {
	testing.TB
	how string
}

func (e *ending) Fatal(...any)         { e.how += "failed " }
func (e *ending) Skipf(string, ...any) { e.how += "skipped " }

func TestOnlyAStallExcusesALock(t *testing.T) {
	const margin = 100 * time.Millisecond
	for name, c := range map[string]struct {
		// The test looks that long after a slow turn has begun.
		slow, after time.Duration
		skips       bool
		waits       bool
	}{
		"no stall":         {margin / 2, margin, false, false},
		"stall under way":  {3 * margin, 2 * margin, true, true},
		"stall just over":  {2 * margin, 3 * margin, true, true},
		"stall a while on": {2 * margin, 3*margin + aftermath, true, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			locker := make(sluggish, 1)
			open := func(context.Context, lock.Config) (lock.Locker, error) { return locker, nil }
			witness := Rig{T: t, Factory: open}.Witness(margin)
			locker <- c.slow
			time.Sleep(c.after)

			end := &ending{TB: t}
			witness.Must(end, nil)
			witness.Must(end, errors.New("lost"))
			if skipped := end.how != "failed "; skipped != c.skips || end.how == "" {
				t.Errorf("%s: the test %s", name, end.how)
			}
			late := make(chan struct{})
			defer time.AfterFunc(margin, func() { close(late) }).Stop()
			if warned := witness.Warned(late); warned != c.waits {
				t.Errorf("%s: a late notice counted: %v", name, warned)
			}
			if witness.Warned(make(chan struct{})) {
				t.Errorf("%s: a holder that never hears counts as warned", name)
			}
		})
	}
}
