// Package redis holds lock recipes for Redis. Each New function is a
// lock.Factory, and keeps its keys and channels under "PREFIX:". Each refuses a
// server that can evict keys, and a lease of fewer than five round trips.
//
// Opening a recipe silences go-redis, whose one logger serves the whole process.
package redis

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/redis/internal/fenced"
)

// NewFenced opens a fair lock with fencing tokens, renewal and notice of loss.
// A handoff costs two requests and one wake-up, however many clients wait. It
// is correct for as long as the server forgets no write, so it needs one node
// with appendfsync always. Package internal/fenced explains the protocol.
func NewFenced(ctx context.Context, config lock.Config) (lock.Locker, error) {
	server, err := fenced.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	return &fenced.Locker{Session: server.Session, Store: server}, nil
}
