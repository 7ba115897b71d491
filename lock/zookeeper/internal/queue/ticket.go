// Package queue is the textbook ZooKeeper lock: clients line up as ephemeral
// sequential nodes, and the lowest number holds the key.
package queue

import (
	"context"
	"path"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/session"
)

// Ticket is a locker.Claim that waits by watching the node just ahead of its own,
// so that a release wakes one client.
type Ticket struct {
	Line
	// Name is that of the node, once it has joined.
	Name string
}

// NewTicket makes a ticket for the line in a directory.
func NewTicket(s *session.Session, dir string) *Ticket {
	return &Ticket{Line: Line{Session: s, Dir: dir, Numbers: Numbers}}
}

// stem starts the node's name. It holds the session's id, so that the node can be
// found again, and so that no other session's node ever has the same name.
func (t *Ticket) stem() string { return strconv.FormatUint(uint64(t.ID()), 36) + Mark }

// Join takes the next number.
func (t *Ticket) Join(context.Context) error {
	return t.Enter(func() error {
		created, err := t.Create(t.Path(t.stem()), zk.FlagEphemeralSequential)
		t.Name = path.Base(created)
		return err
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

// Wait lists the line again whenever the node ahead goes, because that may have
// been a waiter that gave up.
func (t *Ticket) Wait(ctx context.Context) (uint64, error) {
	if err := t.Admit(ctx, t.Name); err != nil {
		return 0, err
	}
	for {
		view, err := t.List()
		if err != nil {
			return 0, err
		}
		ahead, err := view.Ahead(t.Name)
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
