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
	// aftermath is how long after a stall the timers may still be behind, and
	// catchUp is ample for them, through one more.
	aftermath = 500 * time.Millisecond
	catchUp   = 5 * time.Second
)

var errLost = errors.New("the hold was lost")

// Witness tells whether this process or its servers have stalled. No lock can keep
// a short lease through a stall, so a test that expects it kept asks a witness
// before it blames the lock. What holds under any scheduling needs none.
type Witness struct {
	margin time.Duration

	mu       sync.Mutex
	lastTurn time.Time
	// lastStall is when one was last seen.
	lastStall time.Time
}

// Witness takes a key of its own over and over until the test ends, so the servers
// must meet no fault. A stall is a turn that takes the margin or longer.
func (r Rig) Witness(margin time.Duration) *Witness {
	r.Helper()
	locker, ctx := r.WithLease(LongLease).Open(), r.Context()
	r.Pass(locker, "witness") // the first turn is slow on any machine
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
			w.look(true)
		}
	})
	return w
}

// look times the turn under way, which may have just ended, and returns lastStall.
func (w *Witness) look(ended bool) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if now.Sub(w.lastTurn) >= w.margin {
		w.lastStall = now
	}
	if ended {
		w.lastTurn = now
	}
	return w.lastStall
}

// Must ends the test on an error: as a failure, or after a stall as skipped.
func (w *Witness) Must(t testing.TB, err error) {
	t.Helper()
	if err != nil && !w.look(false).IsZero() {
		t.Skipf("after a stall of %v or more, this shows nothing: %v", w.margin, err)
	}
	Must(t, err)
}

// Warned says whether a holder has heard of its loss, now that another is granted
// the key. A stall makes both due at once, so the notice may then come second.
func (w *Witness) Warned(lost <-chan struct{}) bool {
	if !IsClosed(lost) && time.Since(w.look(false)) < aftermath {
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
