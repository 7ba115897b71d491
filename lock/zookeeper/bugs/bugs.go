// Package bugs holds ZooKeeper locks that are wrong on purpose, to prove that the
// harness can see it. Each is the reference lock with one part replaced by a
// mistake that real locks have made.
package bugs

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/planted"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// All lists the bugs that a single fault shows.
func All() []planted.Bug {
	return []planted.Bug{
		{
			Name: "bug-zk-deaf-holder", Check: planted.Exclusion,
			About: "a holder that has lost its session is not told",
			New:   newDeafHolder,
		},
		{
			Name: "bug-zk-cancel-leak", Check: planted.Progress,
			About: "an acquire that is given up leaves its node in the queue",
			New:   replace(func(t *queue.Ticket) locker.Claim { return &cancelLeak{Ticket: t} }),
		},
		{
			Name: "bug-zk-double-create", Check: planted.Progress,
			About: "a create whose reply is lost is sent again, which leaves an orphan",
			New:   replace(func(t *queue.Ticket) locker.Claim { return doubleCreate{t} }),
		},
		{
			Name: "bug-zk-forgotten-delete", Check: planted.Progress,
			About: "a delete that fails is not tried again",
			New:   replace(func(t *queue.Ticket) locker.Claim { return forgottenDelete{t} }),
		},
		{
			Name: "bug-zk-sleeping-waiter", Check: planted.Progress,
			About: "a waiter misses the end of its session and is never woken",
			New:   newSleepingWaiter,
		},
		{
			Name: "bug-zk-blind-release", Check: planted.Exclusion,
			About: "a late release deletes the first node, whoever owns it",
			New:   replace(func(t *queue.Ticket) locker.Claim { return &blindRelease{Ticket: t} }),
		},
		{
			Name: "bug-zk-stale-grant", Check: planted.Exclusion,
			About: "a waiter whose session has expired is granted the key without a node",
			New:   newStaleGrant,
		},
		{
			Name: "bug-zk-flat-token", Check: planted.Fencing,
			About: "the token is the session's id, which does not rise",
			New:   replace(func(t *queue.Ticket) locker.Claim { return flatToken{t} }),
		},
		{
			Name: "bug-zk-no-lock", Check: planted.Exclusion,
			About: "joins the queue and does not wait for its turn",
			New:   replace(func(t *queue.Ticket) locker.Claim { return noLock{t} }),
		},
	}
}

// Scripted lists the bugs that take a script to show.
func Scripted() []planted.Bug {
	return []planted.Bug{{
		Name: "bug-zk-predecessor-gone", Check: planted.Exclusion,
		About: "a waiter takes the key when the node ahead goes, without checking that it is first",
		New:   replace(func(t *queue.Ticket) locker.Claim { return predecessorGone{t} }),
	}}
}

// replace makes the reference lock with a wrapper around each of its tickets.
func replace(wrap func(*queue.Ticket) locker.Claim) lock.Factory {
	return func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		return locker.Open(ctx, config, func(s *session.Session, dir string) locker.Claim {
			return wrap(queue.NewTicket(s, dir))
		})
	}
}
