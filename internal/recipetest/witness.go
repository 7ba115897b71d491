package recipetest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
)

const (
	// pulse is the pause between a witness's turns.
	pulse = 20 * time.Millisecond
	// catchUp is ample for a timer that a stall has made late.
	catchUp = 5 * time.Second
)

var errLost = errors.New("the hold was lost")

// Witness tells whether this process or its servers have stalled. No lock can keep
// a short lease through a stall, so a test that expects it kept asks a witness
// before it blames the lock. What holds under any scheduling needs none.
type Witness struct {
	margin time.Duration

	mu       sync.Mutex
	lastTurn time.Time
	longest  time.Duration
}

// Witness takes a key of its own over and over until the test ends, so the servers
// must meet no fault. A stall is a turn that takes the margin or longer.
func (r Rig) Witness(margin time.Duration) *Witness {
	r.Helper()
	locker, ctx := r.WithLease(LongLease).Open(), r.Context()
	w := &Witness{margin: margin, lastTurn: time.Now()}
	var turns sync.WaitGroup
	r.Cleanup(turns.Wait)
	turns.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(pulse) {
			hold, err := Persist(ctx, locker, "witness")
			if err == nil {
				err = hold.Release(context.WithoutCancel(ctx))
			}
			if err != nil && ctx.Err() == nil {
				r.Errorf("the witness failed: %v", err)
				return
			}
			w.mu.Lock()
			w.longest, w.lastTurn = max(w.longest, time.Since(w.lastTurn)), time.Now()
			w.mu.Unlock()
		}
	})
	return w
}

// stall is the longest turn so far, with the one under way.
func (w *Witness) stall() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(w.longest, time.Since(w.lastTurn))
}

// Must ends the test on an error: as a failure, or after a stall as skipped.
func (w *Witness) Must(t testing.TB, err error) {
	t.Helper()
	if stall := w.stall(); err != nil && stall >= w.margin {
		t.Skipf("after a stall of %v, this shows nothing: %v", stall.Round(time.Millisecond), err)
	}
	Must(t, err)
}

// Warned says whether a holder has heard of its loss, now that another is granted
// the key. A stall makes both due at once, so the notice may then come second.
func (w *Witness) Warned(lost <-chan struct{}) bool {
	if !IsClosed(lost) && w.stall() >= w.margin {
		select {
		case <-lost:
		case <-time.After(catchUp):
		}
	}
	return IsClosed(lost)
}

// Keeps fails the test if the hold is lost within that time, unless by a stall.
func (w *Witness) Keeps(t testing.TB, lost <-chan struct{}, within time.Duration) {
	t.Helper()
	select {
	case <-lost:
		w.Must(t, errLost)
	case <-time.After(within):
	}
}
