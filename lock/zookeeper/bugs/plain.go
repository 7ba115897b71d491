package bugs

import (
	"context"

	"lockbench/lock/zookeeper/internal/queue"
)

// The bugs in this file show without any fault.

type flatToken struct{ *queue.Ticket }

func (t flatToken) Wait(ctx context.Context) (uint64, error) {
	_, err := t.Ticket.Wait(ctx)
	return uint64(t.ID()), err
}

type noLock struct{ *queue.Ticket }

func (noLock) Wait(context.Context) (uint64, error) { return 0, nil }
