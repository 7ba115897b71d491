package bugs

import (
	"context"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// The bugs in this file leave a node of a live session that nobody will delete.

// cancelLeak returns on cancellation without cleaning up.
type cancelLeak struct {
	*queue.Ticket
	cancelled bool
}

func (t *cancelLeak) Wait(ctx context.Context) (uint64, error) {
	token, err := t.Ticket.Wait(ctx)
	if t.cancelled = ctx.Err() != nil; t.cancelled {
		return 0, ctx.Err()
	}
	return token, err
}

func (t *cancelLeak) Leave() error {
	if t.cancelled {
		return nil
	}
	return t.Ticket.Leave()
}

// doubleCreate treats the create as if it were idempotent.
type doubleCreate struct{ *queue.Ticket }

func (t doubleCreate) Join(ctx context.Context) error {
	return session.Retry(func() error { return t.Ticket.Join(ctx) })
}

// forgottenDelete assumes that a lost connection takes the node with it.
type forgottenDelete struct{ *queue.Ticket }

func (t forgottenDelete) Leave() error {
	return session.Ignore(zk.ErrConnectionClosed, t.Ticket.Leave())
}
