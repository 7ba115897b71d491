package etcd

import (
	"context"
	"errors"

	"go.etcd.io/etcd/client/v3/concurrency"

	"lockbench/lock"
)

// Campaign is concurrency.Election's. That does not look again at its own key after the wait,
// so a careful caller proclaims: a candidate whose lease ran out in the queue would lead too.
func (l *locker) Campaign(ctx context.Context, key, name string) (lock.Hold, error) {
	return l.claim(ctx, func(session *concurrency.Session) (*hold, error) {
		election := concurrency.NewElection(session, l.path(key))
		err := election.Campaign(ctx, name)
		if err == nil && !l.trusting {
			err = election.Proclaim(ctx, name)
		}
		return &hold{token: uint64(election.Rev()), release: election.Resign}, err
	})
}

func (l *locker) Leader(ctx context.Context, key string) (string, error) {
	session, err := l.liveSession(ctx)
	if err != nil {
		return "", err
	}
	leader, err := concurrency.NewElection(session, l.path(key)).Leader(ctx)
	switch {
	case errors.Is(err, concurrency.ErrElectionNoLeader):
		return "", nil
	case err != nil:
		return "", err
	}
	return string(leader.Kvs[0].Value), nil
}
