package bugs

import (
	"context"
	"slices"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

type deafLeader struct{ sound }

func newDeafLeader(l sound) lock.Locker { return deafLeader{l} }

func (l deafLeader) Campaign(ctx context.Context, key, name string) (lock.Hold, error) {
	hold, err := l.sound.Campaign(ctx, key, name)
	if err != nil {
		return nil, err
	}
	return deafHold{hold, make(chan struct{})}, nil
}

// byName forgets that a node's name starts with its session's id.
type byName struct{ sound }

func newByName(l sound) lock.Locker { return byName{l} }

func (l byName) Leader(ctx context.Context, key string) (string, error) {
	return l.Query(ctx, key, func(s *session.Session, dir string) (string, error) {
		return queue.Line{Session: s, Dir: dir}.Leader(func(v queue.View) string {
			if len(v.Names) == 0 {
				return ""
			}
			return slices.Min(v.Names)
		})
	})
}
