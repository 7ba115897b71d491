package bugs

import (
	"context"
	"sync"
	"time"

	"lockbench/lock"
	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/queue"
)

// The bugs in this file let a holder outlast its lease.

const mostRenewals = 20

// renewalCap guards against a hold that is never released by letting it expire.
type renewalCap struct {
	*queue.Server
	mu       sync.Mutex
	claim    string
	renewals int
}

func newRenewalCap(s *queue.Server) fenced.Store { return &renewalCap{Server: s} }

func (s *renewalCap) Renew(ctx context.Context, claim fenced.Claim) (bool, error) {
	if s.count(claim) > mostRenewals {
		return true, nil
	}
	return s.Server.Renew(ctx, claim)
}

func (s *renewalCap) count(claim fenced.Claim) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.claim != claim.ID {
		s.claim, s.renewals = claim.ID, 0
	}
	s.renewals++
	return s.renewals
}

// deadlineFromReply tells of a loss by a timer that each renewal's reply restarts.
type deadlineFromReply struct {
	*fenced.Locker
	store *timedRenewals
}

func newDeadlineFromReply(s *queue.Server) lock.Locker {
	store := &timedRenewals{Server: s}
	return deadlineFromReply{&fenced.Locker{Session: s.Session, Store: store}, store}
}

func (l deadlineFromReply) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	granted, err := l.Locker.Acquire(ctx, key)
	if err != nil {
		return nil, err
	}
	hold := granted.(*fenced.Hold)
	lost := make(chan struct{})
	timer := time.AfterFunc(l.store.trust(), sync.OnceFunc(func() { close(lost) }))
	l.store.timers.Store(hold.Claim.ID, timer)
	return timedHold{hold, lost, func() {
		l.store.timers.Delete(hold.Claim.ID)
		timer.Stop()
	}}, nil
}

type timedRenewals struct {
	*queue.Server
	timers sync.Map // by claim ID
}

// trust is the share of a lease that the sound lock counts on, too.
func (s *timedRenewals) trust() time.Duration { return s.Lease - s.Beat() }

func (s *timedRenewals) Renew(ctx context.Context, claim fenced.Claim) (bool, error) {
	held, err := s.Server.Renew(ctx, claim)
	if timer, ok := s.timers.Load(claim.ID); ok && err == nil {
		var left time.Duration
		if held {
			left = s.trust()
		}
		timer.(*time.Timer).Reset(left)
	}
	return held, err
}

type timedHold struct {
	lock.Hold
	lost chan struct{}
	stop func()
}

func (h timedHold) Lost() <-chan struct{} { return h.lost }

func (h timedHold) Release(ctx context.Context) error {
	h.stop()
	return h.Hold.Release(ctx)
}
