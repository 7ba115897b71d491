package locker

import (
	"context"
	"errors"
	"sync"

	"lockbench/lock"
)

var errNotHeld = errors.New("the hold has been lost or released")

// entry is a further hold of a key, on the node and the lease of the first.
type entry struct {
	*hold
	once sync.Once
}

// Reenter adds to one of this package's holds. The node goes with the last of them.
func Reenter(held lock.Hold) (lock.Hold, error) {
	h, ok := held.(*hold)
	if e, again := held.(*entry); again {
		h, ok = e.hold, true
	}
	if !ok {
		return nil, errors.New("the hold is not one of this lock's")
	}
	select {
	case <-h.Lost():
		return nil, errNotHeld
	default:
	}
	for {
		if entries := h.entries.Load(); entries == 0 {
			return nil, errNotHeld
		} else if h.entries.CompareAndSwap(entries, entries+1) {
			return &entry{hold: h}, nil
		}
	}
}

func (e *entry) Release(ctx context.Context) error { return e.exit(ctx, &e.once) }

// ClaimOf returns the claim behind one of this package's holds, or nil.
func ClaimOf(held lock.Hold) Claim {
	if h, ok := held.(*hold); ok {
		return h.claim
	}
	return nil
}
