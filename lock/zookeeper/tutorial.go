package zookeeper

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-zookeeper/zk"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/session"
)

// NewTutorial opens a port of a lock from a blog post, which was written in Java
// on the zkclient library. Its defects are kept, and marked in the source. The
// worst needs no fault: two clients with short holds soon hang for good.
func NewTutorial(ctx context.Context, config lock.Config) (lock.Locker, error) {
	client, err := openStock(ctx, config)
	if err != nil {
		return nil, err
	}
	t := &tutorial{stockClient: client}
	t.open, t.close = context.WithCancel(context.Background())
	return t, nil
}

type tutorial struct {
	*stockClient
	open  context.Context
	close context.CancelFunc
	// latch holds the function that wakes the latest waiter.
	latch atomic.Pointer[func()]
}

var errNotInLine = errors.New("no node to wait for")

// Acquire stops when the context ends only so that a hang can be ended: the
// original has no timeout. Defect: no error takes the node away.
func (t *tutorial) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	stem, err := t.Path(key)
	if err != nil {
		return nil, err
	}
	var node string
	unlock := func() error {
		return session.Ignore(zk.ErrNoNode, t.resend(func() error { return t.conn.Delete(node, -1) }))
	}
	tryLock := func() (err error) {
		if node, err = t.join(stem); err != nil {
			return err
		}
		return t.wait(ctx, node[strings.LastIndex(node, "/")+1:])
	}
	if err := t.call(ctx, tryLock, func() { _ = unlock() }); err != nil {
		return nil, err
	}
	return lock.BareHold(func(ctx context.Context) error { return t.call(ctx, unlock, nil) }), nil
}

func (t *tutorial) join(stem string) (node string, err error) {
	var exists bool
	err = t.resend(func() (err error) { exists, _, err = t.conn.Exists(t.Root); return err })
	if err == nil && !exists { // Defect: whoever loses this race fails.
		err = t.resend(func() error { _, err := t.conn.Create(t.Root, nil, zk.FlagPersistent, t.ACL); return err })
	}
	if err != nil {
		return "", err
	}
	// Defect: after a lost reply this makes a second node, behind the first.
	err = t.resend(func() (err error) {
		node, err = t.conn.Create(stem, nil, zk.FlagEphemeralSequential, t.ACL)
		return err
	})
	return node, err
}

func (t *tutorial) wait(ctx context.Context, name string) error {
	names, err := t.list()
	if err != nil || names[0] == name {
		return err
	}
	place, _ := slices.BinarySearch(names, name)
	if place == 0 {
		return errNotInLine
	}
	t.subscribe(t.Root + "/" + names[place-1])

	// Defect: the listener may already have run, and opened the previous latch.
	opened := make(chan struct{})
	open := sync.OnceFunc(func() { close(opened) })
	t.latch.Store(&open)

	// Defect: once the latch is open, this spins until the node is first.
	for ctx.Err() == nil {
		select {
		case <-opened:
			if names, err = t.list(); err != nil || names[0] == name {
				return err
			}
		case <-ctx.Done():
		case <-t.open.Done():
			return zk.ErrClosing
		}
	}
	return ctx.Err()
}

// list sorts whole names. Defect: all keys share one line, ordered by key first.
func (t *tutorial) list() (names []string, err error) {
	err = t.resend(func() (err error) { names, _, err = t.conn.Children(t.Root); return err })
	if err == nil && len(names) == 0 {
		err = errNotInLine
	}
	slices.Sort(names)
	return names, err
}

// subscribe does what zkclient's subscribeDataChanges does. Defect: a node that
// is already gone causes no event, so the waiter sleeps for good. Defect: the
// listener is never removed.
func (t *tutorial) subscribe(node string) {
	var events <-chan zk.Event
	watch := func() (err error) { _, _, events, err = t.conn.ExistsW(node); return err }
	read := func() error { _, _, _, err := t.conn.GetW(node); return err }
	if t.resend(watch) != nil {
		return
	}
	t.tasks.Go(func() {
		for {
			select {
			case <-events:
			case <-t.open.Done():
				return
			}
			if t.resend(watch) != nil {
				return
			}
			if errors.Is(t.resend(read), zk.ErrNoNode) {
				if open := t.latch.Load(); open != nil {
					(*open)()
				}
			}
		}
	})
}

// resend is zkclient's retryUntilConnected: it sends any request again, in a new
// session if need be. Defect: nobody learns that the old session's nodes are gone.
func (t *tutorial) resend(request func() error) error {
	for {
		err := request()
		_, broken := errors.AsType[net.Error](err)
		again := broken || session.Interrupted(err) || errors.Is(err, zk.ErrNoServer) || errors.Is(err, zk.ErrSessionExpired)
		if !again || t.open.Err() != nil {
			return err
		}
	}
}

func (t *tutorial) Close() error {
	t.close()
	return t.stockClient.Close()
}
