package queue

import (
	"sync"
	"sync/atomic"

	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/session"
)

// waiter is a claim that has not been granted yet.
type waiter struct {
	notices chan fenced.Grant
	// due says that the next Ask must look whether the claim is first.
	due atomic.Bool
	// polls says that every Ask must. Only Ask uses it, one call at a time.
	polls bool
}

func newWaiter() *waiter {
	w := &waiter{notices: make(chan fenced.Grant, 1)}
	w.due.Store(true)
	return w
}

// waiters passes wake-ups to the claims of one client.
type waiters struct {
	mu   sync.Mutex
	byID map[string]*waiter
}

// Notices implements fenced.Store. A notice never carries a grant.
func (ws *waiters) Notices(claim fenced.Claim) (<-chan fenced.Grant, func()) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.byID == nil {
		ws.byID = map[string]*waiter{}
	}
	w := newWaiter()
	ws.byID[claim.ID] = w
	return w.notices, func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.byID, claim.ID)
	}
}

// waiter makes one up for a claim that has just stopped waiting.
func (ws *waiters) waiter(id string) *waiter {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w := ws.byID[id]; w != nil {
		return w
	}
	return newWaiter()
}

func (ws *waiters) waiting() bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return len(ws.byID) > 0
}

// wake wakes the claim with that ID, or all of them if it is empty.
func (ws *waiters) wake(id string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for own, w := range ws.byID {
		if id == "" || id == own {
			w.due.Store(true)
			session.Offer(w.notices, fenced.Grant{})
		}
	}
}
