package redis

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/queue"
)

// NewQueue opens a fair lock with fencing tokens, renewal and notice of loss,
// whose waiters do not poll for their turn: each sleeps until it is told that it
// is first. Like NewFenced, it needs one node with appendfsync always. Package
// internal/queue explains the protocol.
func NewQueue(ctx context.Context, config lock.Config) (lock.Locker, error) {
	server, err := queue.Open(ctx, config, queue.NewScript(""), queue.Subscribe)
	if err != nil {
		return nil, err
	}
	return &fenced.Locker{Session: server.Session, Store: server}, nil
}
