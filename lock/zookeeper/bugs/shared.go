package bugs

import (
	"context"
	"strconv"
	"strings"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// The bugs in this file take a session to have one node in a line, though each thread makes its own.

func sharedNodes(recipe locker.Recipe) lock.Factory {
	return amend(func(l sound) lock.Locker { return nodePerThread{l, recipe} })
}

type nodePerThread struct {
	client sound
	recipe locker.Recipe
}

func (l nodePerThread) Thread() lock.Locker { return l }

func (l nodePerThread) Close() error { return l.client.Close() }

func (l nodePerThread) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	return l.client.Bid(ctx, key, l.recipe)
}

func ofSession(t *queue.Ticket, name string) bool {
	return strings.HasPrefix(name, strconv.FormatUint(uint64(t.ID()), 36)+".")
}

// adopter is first as soon as any node of its session is.
type adopter struct{ *queue.Ticket }

func newAdopter(s *session.Session, dir string) locker.Claim {
	return adopter{queue.NewTagged(s, dir, "")}
}

func (t adopter) Wait(ctx context.Context) (uint64, error) {
	return t.WaitBehind(ctx, func(v queue.View) (string, error) {
		ahead, err := v.Ahead(t.Name)
		if ofSession(t.Ticket, v.First()) {
			ahead = ""
		}
		return ahead, err
	})
}

// sweeper cleans up after a wait that was given up by looking for its session's nodes.
type sweeper struct{ *queue.Ticket }

func newSweeper(s *session.Session, dir string) locker.Claim {
	return sweeper{queue.NewTagged(s, dir, "")}
}

// Confirm keeps the lease but, like most libraries, never looks at the node again.
func (t sweeper) Confirm() error { return t.Check(t.Dir) }

func (t sweeper) Wait(ctx context.Context) (uint64, error) {
	token, err := t.Ticket.Wait(ctx)
	if err != nil && ctx.Err() != nil {
		view, _ := t.List()
		for _, name := range view.Names {
			if ofSession(t.Ticket, name) {
				_ = t.Delete(t.Path(name))
			}
		}
	}
	return token, err
}
