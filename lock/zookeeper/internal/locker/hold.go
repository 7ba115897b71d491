package locker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"lockbench/lock/zookeeper/internal/session"
)

// renewalShare, a divisor of the session timeout, is the shortest time between
// two confirmations.
const renewalShare = 40

// hold implements lock.Hold.
type hold struct {
	place
	token uint64

	lost, released chan struct{}
	lose, exited   sync.Once
	entries        atomic.Int32 // it and its re-entries, less those released
	left           chan error   // the outcome of Claim.Leave
}

func newHold(p place, token uint64) *hold {
	h := &hold{
		place: p, token: token,
		lost: make(chan struct{}), released: make(chan struct{}), left: make(chan error, 1),
	}
	h.entries.Store(1)
	return h
}

func (h *hold) Token() uint64 { return h.token }

// Lost looks at the clock itself, so that a process which has been frozen gets
// the truth even before its timers have fired.
func (h *hold) Lost() <-chan struct{} {
	if time.Until(h.session.Expiry()) <= 0 {
		h.markLost()
	}
	return h.lost
}

func (h *hold) markLost() { h.lose.Do(func() { close(h.lost) }) }

// Release waits until the node is gone, unless it is a Relay's. If the context
// ends first, the deletion goes on in the background.
func (h *hold) Release(ctx context.Context) error { return h.exit(ctx, &h.exited) }

// exit ends one entry, once.
func (h *hold) exit(ctx context.Context, once *sync.Once) error {
	once.Do(func() {
		if h.entries.Add(-1) == 0 {
			h.lose.Do(func() {}) // a released hold cannot be lost any more
			close(h.released)
		}
	})
	if h.entries.Load() > 0 {
		return nil
	}
	select {
	case err := <-h.left:
		h.left <- err // for a second call
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// keep renews the lease until the hold is released or lost. It confirms each time
// a quarter of what is left has passed, so a short hold sends nothing. It never
// waits on the network: only the clock decides when the lease is over.
func (h *hold) keep(open context.Context, tasks *sync.WaitGroup) {
	var confirmed chan error // nil unless a confirmation is under way
	for {
		wait := time.Until(h.session.Expiry())
		if wait <= 0 {
			h.markLost()
			return
		}
		if confirmed == nil {
			wait = min(wait, max(wait/4, h.session.Timeout()/renewalShare))
		}
		select {
		case <-h.released:
			return
		case <-open.Done():
			h.markLost()
			return
		case <-time.After(wait):
			if confirmed == nil {
				outcome := make(chan error, 1)
				tasks.Go(func() { outcome <- h.claim.Confirm() })
				confirmed = outcome
			}
		case err := <-confirmed:
			if err != nil && !session.Interrupted(err) {
				h.markLost()
				return
			}
			confirmed = nil
		}
	}
}
