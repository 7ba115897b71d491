package bugs

import (
	"context"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/queue"
	"lockbench/lock/redis/internal/session"
)

// The bugs in this file leave a waiter asleep at the head of the line, where it
// renews its place for ever.

// quietExit sees no need for the script when a mere waiter leaves.
type quietExit struct{ *queue.Server }

func newQuietExit(s *queue.Server) fenced.Store { return quietExit{s} }

func (s quietExit) Leave(ctx context.Context, claim fenced.Claim) (bool, error) {
	if claim.Token != 0 {
		return s.Server.Leave(ctx, claim)
	}
	return false, s.Client.ZRem(ctx, s.Name("lock", claim.Key), s.Place(claim)).Err()
}

// subscribeOnce remembers for the client what holds only for a connection.
func subscribeOnce() queue.Subscriber {
	subscribed := false
	return func(
		ctx context.Context, s *session.Session, channel string, hear func(string),
	) (queue.Subscription, error) {
		if !subscribed {
			subscribed = true
			return queue.Subscribe(ctx, s, channel, hear)
		}
		defer hear("")
		return s.Subscribe(ctx, func(p *goredis.PubSub) error { return p.Ping(ctx) }, hear)
	}
}

func subscribeWithoutRecheck(
	ctx context.Context, s *session.Session, channel string, hear func(string),
) (queue.Subscription, error) {
	return queue.Subscribe(ctx, s, channel, func(message string) {
		if message != "" {
			hear(message)
		}
	})
}

func subscribeWithoutPings(
	ctx context.Context, s *session.Session, channel string, hear func(string),
) (queue.Subscription, error) {
	subscription, err := queue.Subscribe(ctx, s, channel, hear)
	return unpinged{subscription}, err
}

// unpinged trusts TCP to report a dead connection.
type unpinged struct{ queue.Subscription }

func (unpinged) Ping() error { return nil }
