// Package zookeeper holds locks on Apache ZooKeeper. New is the one to use;
// docs/zookeeper.md says how it works and why it is correct.
//
// Every recipe keeps its nodes under /Database/Prefix, logs in with Username and
// Password as a digest identity that alone may touch them, and takes keys of any
// text up to 1,024 bytes.
package zookeeper

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// New opens the reference lock. Clients line up as ephemeral sequential nodes and
// each watches only the one ahead. It is first come, first served, gives fencing
// tokens, and closes Lost before anyone else can be granted the key.
//
// The Locker is safe for concurrent use, and has every lock.Ability.
func New(ctx context.Context, config lock.Config) (lock.Locker, error) {
	l, err := locker.Connect(ctx, config, func(s *session.Session, dir string) locker.Claim {
		return queue.NewTicket(s, dir)
	})
	if err != nil {
		return nil, err
	}
	return reference{l}, nil
}
