package bugs

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/planted"
	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/queue"
)

// Scripted lists the bugs of redis.NewQueue, which take a script to show.
func Scripted() []planted.Bug {
	return []planted.Bug{
		{
			Name: "bug-redis-release-unchecked", Check: planted.Exclusion,
			About: "a release removes whoever is first in line",
			New:   queueWith(func(p *parts) { p.script, p.locker = popScript, onStore(newReleaseUnchecked) }),
		},
		{
			Name: "bug-redis-stale-release", Check: planted.Exclusion,
			About: "all of a client's claims have one name, so a late release ends its next hold",
			New:   queueWith(func(p *parts) { p.locker = onStore(renaming(oneID)) }),
		},
		{
			Name: "bug-redis-deadline-from-reply", Check: planted.Exclusion,
			About: "a renewed lease is counted from the reply, not from the request",
			New:   queueWith(func(p *parts) { p.locker = newDeadlineFromReply }),
		},
		{
			Name: "bug-redis-renewal-cap", Check: planted.Exclusion,
			About: "a hold is renewed 20 times at most, and its holder is not told",
			New:   queueWith(func(p *parts) { p.locker = onStore(newRenewalCap) }),
		},
		{
			Name: "bug-redis-client-clock-expiry", Check: planted.Exclusion,
			About: "places expire by the clock of whichever client calls",
			New:   queueWith(func(p *parts) { p.script = callersClock{callersClockScript} }),
		},
		{
			Name: "bug-redis-same-millisecond", Check: planted.Exclusion,
			About: "the line is ordered by the millisecond of arrival, so a newcomer can tie and come first",
			New:   queueWith(func(p *parts) { p.script = rankByTimeScript }),
		},
		{
			Name: "bug-redis-key-collision", Check: planted.Progress,
			About: "punctuation in a key becomes an underscore, so different keys share a line",
			New:   queueWith(func(p *parts) { p.locker = onStore(renaming(plainKey)) }),
		},
		{
			Name: "bug-redis-wake-up-not-passed-on", Check: planted.Progress,
			About: "a waiter that gives up wakes nobody, even if it was first",
			New:   queueWith(func(p *parts) { p.locker = onStore(newQuietExit) }),
		},
		{
			Name: "bug-redis-no-resubscribe", Check: planted.Progress,
			About: "a client reconnects, and takes itself to be subscribed still",
			New:   queueWith(func(p *parts) { p.subscribe = subscribeOnce() }),
		},
		{
			Name: "bug-redis-no-recheck", Check: planted.Progress,
			About: "a waiter does not look again once its subscription is restored",
			New:   queueWith(func(p *parts) { p.subscribe = subscribeWithoutRecheck }),
		},
		{
			Name: "bug-redis-idle-subscription", Check: planted.Progress,
			About: "the subscription is never pinged, so a silent one is kept",
			New:   queueWith(func(p *parts) { p.subscribe = subscribeWithoutPings }),
		},
	}
}

// parts make up one client of the queue lock.
type parts struct {
	script    queue.Script
	subscribe queue.Subscriber
	locker    func(*queue.Server) lock.Locker
}

var soundScript = queue.NewScript("")

// queueWith makes the queue lock with some of its parts replaced.
func queueWith(replace func(*parts)) lock.Factory {
	return func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		p := parts{soundScript, queue.Subscribe, onStore(func(s *queue.Server) fenced.Store { return s })}
		replace(&p)
		server, err := queue.Open(ctx, config, p.script, p.subscribe)
		if err != nil {
			return nil, err
		}
		return p.locker(server), nil
	}
}

// onStore puts the sound locker on a store that may not be.
func onStore(store func(*queue.Server) fenced.Store) func(*queue.Server) lock.Locker {
	return func(s *queue.Server) lock.Locker { return &fenced.Locker{Session: s.Session, Store: store(s)} }
}
