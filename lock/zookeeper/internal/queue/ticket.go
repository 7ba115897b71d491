// Package queue is the textbook ZooKeeper lock: clients line up as ephemeral
// sequential nodes, and the lowest number holds the key.
package queue

import (
	"context"
	"path"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/session"
)

// Ticket is a locker.Claim that waits by watching the node just ahead of its own,
// so that a release wakes one client.
type Ticket struct {
	Line
	// Name is that of the node, once it has joined.
	Name string
	// Data is what the node holds.
	Data []byte

	tag string
}

// NewTicket makes a ticket for the line in a directory.
func NewTicket(s *session.Session, dir string) *Ticket {
	return &Ticket{Line: Line{Session: s, Dir: dir, Numbers: Numbers}}
}

var tags atomic.Uint64

// NewTagged makes a ticket of some kind, of which a session may have several in one line.
func NewTagged(s *session.Session, dir, kind string) *Ticket {
	t := NewTicket(s, dir)
	t.tag = "." + strconv.FormatUint(tags.Add(1), 36) + "." + kind
	return t
}

// stem starts the node's name. It holds the session's id, so that the node can be
// found again, and so that no other session's node ever has the same name.
func (t *Ticket) stem() string { return strconv.FormatUint(uint64(t.ID()), 36) + t.tag + Mark }

// Join takes the next number.
func (t *Ticket) Join(context.Context) error {
	return t.Enter(func() error {
		return t.Write(func(c *zk.Conn) error {
			created, err := c.Create(t.Path(t.stem()), t.Data, zk.FlagEphemeralSequential, t.ACL)
			t.Name = path.Base(created)
			return err
		})
	})
}

// Find looks for a node with this session's id.
func (t *Ticket) Find() (bool, error) {
	stem := t.stem()
	view, err := t.List()
	for _, name := range view.Names {
		if strings.HasPrefix(name, stem) {
			t.Name = name
			return true, nil
		}
	}
	return false, err
}

// Wait watches the node just ahead.
func (t *Ticket) Wait(ctx context.Context) (uint64, error) {
	return t.WaitBehind(ctx, func(v View) (string, error) { return v.Ahead(t.Name) })
}

// WaitBehind waits until blocker names no node. It lists the line again whenever that
// node goes, because it may have been a waiter that gave up.
func (t *Ticket) WaitBehind(ctx context.Context, blocker func(View) (string, error)) (uint64, error) {
	if err := t.Admit(ctx, t.Name); err != nil {
		return 0, err
	}
	for {
		view, err := t.List()
		if err != nil {
			return 0, err
		}
		ahead, err := blocker(view)
		if err != nil {
			return 0, err
		}
		if ahead == "" {
			return view.Token(), nil
		}
		if _, _, err := t.AwaitChange(ctx, t.Path(ahead)); err != nil {
			return 0, err
		}
	}
}

// Token is the fencing token of the node that is first in the view: the id of the
// last transaction that changed the line. The next holder's view shows that node
// deleted, which is a later one. These ids rise across leaders and directories.
func (v View) Token() uint64 { return uint64(v.Stat.Pzxid) }

// Confirm has the leader check that the node exists.
func (t *Ticket) Confirm() error { return t.Check(t.Path(t.Name)) }

// Leave deletes the node.
func (t *Ticket) Leave() error { return t.Delete(t.Path(t.Name)) }
