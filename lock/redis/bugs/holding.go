package bugs

import (
	"context"
	"sync/atomic"

	"lockbench/lock"
	"lockbench/lock/redis/internal/fenced"
)

// silentLoss takes a renewal that got no answer for one that worked.
type silentLoss struct{ *fenced.Server }

func (s silentLoss) Renew(ctx context.Context, claim fenced.Claim) (bool, error) {
	held, err := s.Server.Renew(ctx, claim)
	return held || err != nil, nil
}

// renewalStops is a watchdog that dies of its first error, and with it the
// only thing that would report a loss.
type renewalStops struct {
	*fenced.Server
	abandoned atomic.Value // a claim's ID
}

func (s *renewalStops) Renew(ctx context.Context, claim fenced.Claim) (bool, error) {
	if s.abandoned.Load() != claim.ID {
		if held, err := s.Server.Renew(ctx, claim); err == nil {
			return held, nil
		}
		s.abandoned.Store(claim.ID)
	}
	return true, nil
}

// blindRelease frees the key whoever holds it by now.
type blindRelease struct{ *fenced.Server }

var blindReleaseScript = fenced.NewScript(`
redis.call('DEL', lock)
hand_on()
return 1
`)

func (s blindRelease) Leave(ctx context.Context, claim fenced.Claim) (bool, error) {
	if claim.Token == 0 {
		return s.Server.Leave(ctx, claim) // a waiter that gives up
	}
	return s.Run(ctx, blindReleaseScript, claim).Bool()
}

// forgottenRelease returns on an error before it has stopped the watchdog.
type forgottenRelease struct{ *fenced.Locker }

func (l forgottenRelease) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	hold, err := l.Locker.Acquire(ctx, key)
	if err != nil {
		return nil, err
	}
	return forgetfulHold{hold.(*fenced.Hold), l.Locker}, nil
}

type forgetfulHold struct {
	*fenced.Hold
	locker *fenced.Locker
}

func (h forgetfulHold) Release(context.Context) error {
	request, cancel := h.locker.Request()
	defer cancel()
	if _, err := h.locker.Store.Leave(request, h.Claim); err != nil {
		return err
	}
	h.Stop()
	return nil
}
