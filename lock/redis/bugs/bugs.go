// Package bugs holds the locks of redis.NewFenced and redis.NewQueue with one
// planted defect at a time, to prove that the harness can see each. Every one
// works in the common case. Do not use them as locks.
package bugs

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/planted"
	"lockbench/lock/redis/internal/fenced"
)

// All lists the bugs of redis.NewFenced.
func All() []planted.Bug {
	return []planted.Bug{
		{
			Name: "bug-redis-silent-loss", Check: planted.Exclusion,
			About: "a holder is told of a loss only if Redis says so, and so never while cut off",
			New:   withStore(func(s *fenced.Server) fenced.Store { return silentLoss{s} }),
		},
		{
			Name: "bug-redis-renewal-stops", Check: planted.Exclusion,
			About: "one failed renewal ends the watchdog, and the holder is not told",
			New:   withStore(func(s *fenced.Server) fenced.Store { return &renewalStops{Server: s} }),
		},
		{
			Name: "bug-redis-cancel-leak", Check: planted.Progress,
			About: "a cancelled acquire runs on, and renewal keeps its grant alive",
			New:   withLocker(func(l *fenced.Locker) lock.Locker { return cancelLeak{l} }),
		},
		{
			Name: "bug-redis-forgotten-release", Check: planted.Progress,
			About: "a release that fails is not sent again, and renewal goes on",
			New:   withLocker(func(l *fenced.Locker) lock.Locker { return forgottenRelease{l} }),
		},
		{
			Name: "bug-redis-lost-wakeup", Check: planted.Progress,
			About: "a waiter relies on being told, so it never sees a dead holder's key expire",
			New:   withStore(func(s *fenced.Server) fenced.Store { return lostWakeup{s} }),
		},
		{
			Name: "bug-redis-blind-release", Check: planted.Exclusion,
			About: "a release deletes the key without checking its owner",
			New:   withStore(func(s *fenced.Server) fenced.Store { return blindRelease{s} }),
		},
		{
			Name: "bug-redis-stale-grant", Check: planted.Fencing,
			About: "a grant is trusted however late it arrives",
			New:   withStore(newStaleGrant),
		},
	}
}

// withStore plants a defect in how the lock uses the server.
func withStore(plant func(*fenced.Server) fenced.Store) lock.Factory {
	return onServer(func(s *fenced.Server) lock.Locker { return &fenced.Locker{Session: s.Session, Store: plant(s)} })
}

// withLocker plants a defect around the sound lock.
func withLocker(plant func(*fenced.Locker) lock.Locker) lock.Factory {
	return onServer(func(s *fenced.Server) lock.Locker { return plant(&fenced.Locker{Session: s.Session, Store: s}) })
}

func onServer(build func(*fenced.Server) lock.Locker) lock.Factory {
	return func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		server, err := fenced.Open(ctx, config)
		if err != nil {
			return nil, err
		}
		return build(server), nil
	}
}
