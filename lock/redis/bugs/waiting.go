package bugs

import (
	"context"
	"time"

	"lockbench/lock"
	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/session"
)

// cancelLeak obeys a context by walking away from the acquire.
type cancelLeak struct{ *fenced.Locker }

func (l cancelLeak) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	return session.Await(ctx, l.Session, func() (lock.Hold, error) {
		return l.Locker.Acquire(context.WithoutCancel(ctx), key)
	})
}

// lostWakeup keeps a queued claim alive without looking at the lock. Only a
// release or a newcomer moves the queue.
type lostWakeup struct{ *fenced.Server }

func (s lostWakeup) Ask(ctx context.Context, claim fenced.Claim) (fenced.Answer, error) {
	queued, err := s.Client.SetXX(ctx, s.Name("claim", claim.ID), s.Record(time.Now()), s.Lease).Result()
	if err != nil || queued {
		return fenced.Answer{Wait: s.Beat()}, err
	}
	return s.Server.Ask(ctx, claim)
}

// staleGrant counts a lease from when its grant arrives, and waits for a reply
// however long it takes.
type staleGrant struct{ *fenced.Server }

func newStaleGrant(s *fenced.Server) fenced.Store {
	s.Client = s.Client.WithTimeout(s.Memory())
	return staleGrant{s}
}

func (s staleGrant) Ask(ctx context.Context, claim fenced.Claim) (fenced.Answer, error) {
	answer, err := s.Server.Ask(context.WithoutCancel(ctx), claim)
	answer.Asked = time.Now()
	return answer, err
}

func (s staleGrant) Notices(claim fenced.Claim) (<-chan fenced.Grant, func()) {
	notices, stop := s.Server.Notices(claim)
	restamped, done := make(chan fenced.Grant), make(chan struct{})
	s.Go(func() {
		for {
			var grant fenced.Grant
			select {
			case grant = <-notices:
			case <-done:
				return
			}
			grant.Asked = time.Now()
			select {
			case restamped <- grant:
			case <-done:
				return
			}
		}
	})
	return restamped, func() {
		close(done)
		stop()
	}
}
