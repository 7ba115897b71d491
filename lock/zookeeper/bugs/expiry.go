package bugs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"lockbench/lock"
	"lockbench/lock/zookeeper"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// The bugs in this file mishandle the end of a session.

func newDeafHolder(ctx context.Context, config lock.Config) (lock.Locker, error) {
	l, err := zookeeper.New(ctx, config)
	if err != nil {
		return nil, err
	}
	return deafLocker{l}, nil
}

type deafLocker struct{ lock.Locker }

func (l deafLocker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	hold, err := l.Locker.Acquire(ctx, key)
	if err != nil {
		return nil, err
	}
	return deafHold{hold, make(chan struct{})}, nil
}

// deafHold has a loss signal that is wired to nothing.
type deafHold struct {
	lock.Hold
	never chan struct{}
}

func (h deafHold) Lost() <-chan struct{} { return h.never }

func newSleepingWaiter(ctx context.Context, config lock.Config) (lock.Locker, error) {
	open, stop := context.WithCancel(context.Background())
	l, err := replace(func(t *queue.Ticket) locker.Claim { return sleepingWaiter{t, open.Done()} })(ctx, config)
	if err != nil {
		stop()
		return nil, err
	}
	return wakeOnClose{l, stop}, nil
}

// sleepingWaiter listens only for the node ahead, and its watch has died with the
// session.
type sleepingWaiter struct {
	*queue.Ticket
	closed <-chan struct{}
}

func (t sleepingWaiter) Wait(ctx context.Context) (uint64, error) {
	token, err := t.Ticket.Wait(ctx)
	if errors.Is(err, session.ErrEnded) {
		select {
		case <-ctx.Done():
		case <-t.closed:
		}
	}
	return token, err
}

type wakeOnClose struct {
	lock.Locker
	wake func()
}

func (l wakeOnClose) Close() error {
	l.wake()
	return l.Locker.Close()
}

// blindRelease assumes that the first node is the holder's own. When its session
// has gone it carries out the release in a new one.
type blindRelease struct {
	*queue.Ticket
	granted bool
}

func (t *blindRelease) Wait(ctx context.Context) (uint64, error) {
	token, err := t.Ticket.Wait(ctx)
	t.granted = err == nil
	return token, err
}

func (t *blindRelease) Leave() error {
	if err := t.Ticket.Leave(); !t.granted || !errors.Is(err, session.ErrEnded) {
		return err
	}
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), t.Timeout())
	defer cancel()
	s, err := session.Start(ctx, t.Settings, &tasks)
	if err != nil {
		return err
	}
	if err := errors.Join(s.Ready(ctx), s.Login(s.Digest)); err != nil {
		return err
	}
	line := queue.Line{Session: s, Dir: t.Dir}
	view, err := line.List()
	first := slices.IndexFunc(view.Names, func(name string) bool {
		ahead, _ := view.Ahead(name)
		return ahead == ""
	})
	if first < 0 {
		return err
	}
	return line.Delete(line.Path(view.Names[first]))
}

func newStaleGrant(ctx context.Context, config lock.Config) (lock.Locker, error) {
	var woken atomic.Bool
	return replace(func(t *queue.Ticket) locker.Claim {
		if woken.Swap(false) {
			return phantom{t}
		}
		return staleWaiter{t, &woken}
	})(ctx, config)
}

// staleWaiter takes the end of its session for the wake-up that it was waiting
// for, and carries on in the next session as a phantom.
type staleWaiter struct {
	*queue.Ticket
	woken *atomic.Bool
}

func (t staleWaiter) Wait(ctx context.Context) (uint64, error) {
	token, err := t.Ticket.Wait(ctx)
	t.woken.Store(errors.Is(err, session.ErrEnded))
	return token, err
}

// phantom believes that it is first, and never looks for its own node.
type phantom struct{ *queue.Ticket }

func (phantom) Join(context.Context) error { return nil }
func (t phantom) Confirm() error           { return t.Check(t.Dir) }
func (phantom) Leave() error               { return nil }

func (t phantom) Wait(context.Context) (uint64, error) {
	view, err := t.List()
	if err != nil {
		return 0, err
	}
	return view.Token(), nil
}
