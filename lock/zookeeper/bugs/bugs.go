// Package bugs holds ZooKeeper locks that are wrong on purpose, to prove that the
// harness can see it. Each is the reference lock with one part replaced by a
// mistake that real locks have made.
package bugs

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// Bug is a lock with one defect.
type Bug struct {
	Name, About string
	// Check should catch it: exclusion, fencing or progress.
	Check string
	New   lock.Factory
}

const (
	exclusion = "exclusion"
	fencing   = "fencing"
	progress  = "progress"
)

// All lists the bugs.
func All() []Bug {
	return []Bug{
		{"bug-zk-deaf-holder", "a holder that has lost its session is not told", exclusion, newDeafHolder},
		{"bug-zk-cancel-leak", "an acquire that is given up leaves its node in the queue", progress,
			replace(func(t *queue.Ticket) locker.Claim { return &cancelLeak{Ticket: t} })},
		{"bug-zk-double-create", "a create whose reply is lost is sent again, which leaves an orphan", progress,
			replace(func(t *queue.Ticket) locker.Claim { return doubleCreate{t} })},
		{"bug-zk-forgotten-delete", "a delete that fails is not tried again", progress,
			replace(func(t *queue.Ticket) locker.Claim { return forgottenDelete{t} })},
		{"bug-zk-sleeping-waiter", "a waiter misses the end of its session and is never woken", progress, newSleepingWaiter},
		{"bug-zk-blind-release", "a late release deletes the first node, whoever owns it", exclusion,
			replace(func(t *queue.Ticket) locker.Claim { return &blindRelease{Ticket: t} })},
		{"bug-zk-stale-grant", "a waiter whose session has expired is granted the key without a node", exclusion, newStaleGrant},
		{"bug-zk-flat-token", "the token is the session's id, which does not rise", fencing,
			replace(func(t *queue.Ticket) locker.Claim { return flatToken{t} })},
		{"bug-zk-no-lock", "joins the queue and does not wait for its turn", exclusion,
			replace(func(t *queue.Ticket) locker.Claim { return noLock{t} })},
	}
}

// replace makes the reference lock with a wrapper around each of its tickets.
func replace(wrap func(*queue.Ticket) locker.Claim) lock.Factory {
	return func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		return locker.Open(ctx, config, func(s *session.Session, dir string) locker.Claim {
			return wrap(queue.NewTicket(s, dir))
		})
	}
}
