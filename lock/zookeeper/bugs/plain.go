package bugs

import (
	"context"

	"lockbench/lock/zookeeper/internal/queue"
)

// The bugs in this file show without any fault on a link or a server.

type flatToken struct{ *queue.Ticket }

func (t flatToken) Wait(ctx context.Context) (uint64, error) {
	_, err := t.Ticket.Wait(ctx)
	return uint64(t.ID()), err
}

type noLock struct{ *queue.Ticket }

func (noLock) Wait(context.Context) (uint64, error) { return 0, nil }

// predecessorGone takes the node ahead for the holder, though it may be a waiter
// that gives up.
type predecessorGone struct{ *queue.Ticket }

func (t predecessorGone) Wait(ctx context.Context) (uint64, error) {
	view, err := t.List()
	if err != nil {
		return 0, err
	}
	ahead, err := view.Ahead(t.Name)
	if err != nil || ahead == "" {
		return t.Ticket.Wait(ctx)
	}
	if _, _, err := t.AwaitChange(ctx, t.Path(ahead)); err != nil {
		return 0, err
	}
	view, err = t.List() // for the token alone
	if err != nil {
		return 0, err
	}
	return view.Token(), nil
}
