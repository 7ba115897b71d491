package zookeeper

import (
	"context"
	"errors"

	"github.com/go-zookeeper/zk"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/session"
)

// NewSingle opens a lock that is one ephemeral node, which all waiters watch and
// race to create. It is as safe as New, but each release wakes them all, and the
// quickest wins.
func NewSingle(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return locker.Open(ctx, config, func(s *session.Session, node string) locker.Claim {
		return &race{Session: s, node: node}
	})
}

type race struct {
	*session.Session
	node    string
	leaving bool // a delete has been sent
}

func (r *race) Join(ctx context.Context) error {
	for {
		_, err := r.Create(r.node, zk.FlagEphemeral)
		switch {
		case errors.Is(err, zk.ErrNoNode):
			err = r.MakeRoot()
		case errors.Is(err, zk.ErrNodeExists):
			_, _, err = r.AwaitChange(ctx, r.node)
		default:
			return err
		}
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

func (r *race) Find() (bool, error) { return r.Owns(r.node) }

// Wait has nothing to wait for. The token is the transaction that made the node.
func (r *race) Wait(context.Context) (uint64, error) {
	stat, err := r.Stat(r.node)
	if errors.Is(err, zk.ErrNoNode) || err == nil && stat.EphemeralOwner != r.ID() {
		r.leaving = true
		return 0, locker.ErrRejoin
	}
	if err != nil {
		return 0, err
	}
	return uint64(stat.Czxid), nil
}

// Confirm also looks at the owner, since every holder's node has the same name.
func (r *race) Confirm() error {
	if err := r.Check(r.node); err != nil {
		return err
	}
	if owned, err := r.Owns(r.node); err != nil || owned {
		return err
	}
	return zk.ErrNoNode
}

// Leave must not repeat a delete blindly: the first may have let another client
// in. Nor can a late one do harm, as the leader refuses an expired session's.
func (r *race) Leave() error {
	if r.leaving {
		if err := r.CatchUp(); err != nil {
			return err
		}
		if owned, err := r.Owns(r.node); !owned {
			return err
		}
	}
	r.leaving = true
	return r.Delete(r.node)
}
