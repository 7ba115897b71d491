package locker

import (
	"context"
	"errors"

	"lockbench/lock/zookeeper/internal/session"
)

// Reading looks at the key at a path, and leaves nothing there.
type Reading func(s *session.Session, path string) (string, error)

// Query makes a reading, with a new session if the old one ends meanwhile.
func (l *Locker) Query(ctx context.Context, key string, read Reading) (string, error) {
	path, err := l.settings.Path(key)
	if err != nil {
		return "", err
	}
	var answer string
	outcome := make(chan error, 1)
	if err := l.spawn(func() {
		err := session.ErrEnded
		for errors.Is(err, session.ErrEnded) && ctx.Err() == nil {
			answer, err = l.query(ctx, path, read)
		}
		outcome <- err
	}); err != nil {
		return "", err
	}
	select {
	case err := <-outcome:
		return answer, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (l *Locker) query(ctx context.Context, path string, read Reading) (string, error) {
	s, err := l.borrowSession()
	if err != nil {
		return "", err
	}
	defer l.returnSession(s)
	if err := s.Ready(ctx); err != nil {
		return "", err
	}
	if err := s.Login(s.Digest); err != nil {
		return "", err
	}
	return read(s.Session, path)
}
