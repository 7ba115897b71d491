package queue

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/session"
)

// Digits is the length of the number that ZooKeeper appends to a sequential node.
const Digits = 10

// Mark comes before the number, where zk.Lock and Curator look for it.
const Mark = "-lock-"

// Numbers is how many sequence numbers a line uses before it starts again. The
// server's counter has 31 bits, and past them it repeats or turns negative.
const Numbers = 1 << 30

// Line is the directory of one key. Its children are served in the order of their
// sequence numbers, whichever recipe made them.
type Line struct {
	*session.Session
	Dir string
	// Numbers is the first sequence number that is never served.
	Numbers int
}

// View is a line at one instant.
type View struct {
	Names []string
	Stat  *zk.Stat
}

// Number is the sequence number of a node, by name or path.
func Number(node string) (number int, ok bool) {
	n, err := strconv.ParseUint(node[max(0, len(node)-Digits):], 10, 63)
	return int(n), err == nil && len(node) >= Digits
}

// Ahead names the node just ahead of the given one, or nothing if that is first.
// A node that is not in the line has no turn to wait for: locker.ErrRejoin.
func (v View) Ahead(name string) (string, error) {
	own, _ := Number(name)
	ahead, nearest, present := "", -1, false
	for _, other := range v.Names {
		present = present || other == name
		if n, ok := Number(other); ok && n < own && n > nearest {
			ahead, nearest = other, n
		}
	}
	if !present {
		return "", locker.ErrRejoin
	}
	return ahead, nil
}

// Path is the path of a node in the line.
func (l Line) Path(name string) string { return l.Dir + "/" + name }

// List reads the line. One whose directory is missing is empty.
func (l Line) List() (v View, err error) {
	err = l.Read(func(c *zk.Conn) (err error) {
		v.Names, v.Stat, err = c.Children(l.Dir)
		return err
	})
	return v, session.Ignore(zk.ErrNoNode, err)
}

// ListAndWatch reads the line, and watches for any arrival or departure. It
// returns locker.ErrRejoin if the directory is missing.
func (l Line) ListAndWatch() (v View, w session.Watch, err error) {
	w, err = l.Watch(l.Dir, func(c *zk.Conn) (events <-chan zk.Event, err error) {
		v.Names, v.Stat, events, err = c.ChildrenW(l.Dir)
		return events, err
	})
	if errors.Is(err, zk.ErrNoNode) {
		err = locker.ErrRejoin
	}
	return v, w, err
}

// Enter runs a write that creates a node, making the directory if it has to.
// That is a container, which the servers remove when it has fallen out of use.
func (l Line) Enter(create func() error) error {
	for {
		err := create()
		if !errors.Is(err, zk.ErrNoNode) {
			return err
		}
		err = session.Retry(func() error {
			return l.Write(func(c *zk.Conn) error {
				_, err := c.CreateContainer(l.Dir, nil, zk.FlagContainer, l.ACL)
				return err
			})
		})
		if errors.Is(err, zk.ErrNoNode) {
			err = l.MakeRoot()
		}
		if err := session.Ignore(zk.ErrNodeExists, err); err != nil {
			return err
		}
	}
}

// Admit returns nil if the node's number can be served. Otherwise the numbers
// have run out: it deletes the node, lets the line drain, removes the directory
// to reset its counter, and returns locker.ErrRejoin.
func (l Line) Admit(ctx context.Context, name string) error {
	if !l.spent(name) {
		return nil
	}
	spent, err := l.List()
	if err != nil {
		return err
	}
	if err := session.Retry(func() error { return l.Delete(l.Path(name)) }); err != nil {
		return err
	}
	return l.restart(ctx, spent)
}

// Refused is Admit for a create that found its name taken: at the server's limit
// every node gets the same number. It always returns an error.
func (l Line) Refused(ctx context.Context) error {
	view, err := l.List()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(view.Names, l.spent) {
		return locker.ErrRejoin // the name is free, and this may be a new directory
	}
	return l.restart(ctx, view)
}

func (l Line) spent(name string) bool {
	n, _ := Number(name)
	return n >= l.Numbers
}

// restart waits until the directory in the view is empty, and removes it.
func (l Line) restart(ctx context.Context, spent View) error {
	for {
		now, watch, err := l.ListAndWatch()
		switch {
		case err != nil:
			return err
		case now.Stat.Czxid != spent.Stat.Czxid:
			return locker.ErrRejoin
		case len(now.Names) > 0:
			_, err = watch.Wait(ctx)
		default:
			err = session.Ignore(zk.ErrNotEmpty, l.Delete(l.Dir))
		}
		if err != nil && !session.Interrupted(err) {
			return err
		}
	}
}
