package link

import (
	"sync"
	"sync/atomic"
)

// Action is what a Trap does to the message that springs it.
type Action uint8

const (
	// Break drops the message and closes its connection at both ends.
	Break Action = iota
	// Hold keeps the message, and those behind it, until Clear or Break.
	Hold
)

// Trap waits for one message.
type Trap struct {
	link      *Link
	direction Direction
	nth       int64
	seen      atomic.Int64
	sprung    chan struct{}

	breaks  atomic.Bool
	cleared chan struct{}
	once    sync.Once
}

// Trap aims at the nth message from now in one direction, counted from 1 over
// all connections of the link. It replaces any earlier trap.
func (l *Link) Trap(direction Direction, nth int, action Action) *Trap {
	t := &Trap{link: l, direction: direction, nth: int64(nth), sprung: make(chan struct{}), cleared: make(chan struct{})}
	t.breaks.Store(action == Break)
	l.trap.Store(t)
	return t
}

// Sprung is closed when the message has come.
func (t *Trap) Sprung() <-chan struct{} { return t.sprung }

// Seen counts the messages that have come in the trap's direction.
func (t *Trap) Seen() int { return int(t.seen.Load()) }

// Clear disarms the trap, and delivers what it holds. It may be called more
// than once.
func (t *Trap) Clear() {
	t.once.Do(func() {
		t.link.trap.CompareAndSwap(t, nil)
		close(t.cleared)
	})
}

// Break drops the message that the trap holds, and closes its connection.
func (t *Trap) Break() {
	t.breaks.Store(true)
	t.Clear()
}

// passTrap springs the link's trap if this is the message that it waits for.
func (c *connection) passTrap(direction Direction) {
	t := c.link.trap.Load()
	if t == nil || t.direction&direction == 0 || t.seen.Add(1) != t.nth {
		return
	}
	close(t.sprung)
	if !t.breaks.Load() {
		c.keepBack(direction, t.cleared)
	}
	if t.breaks.Load() {
		c.link.meter.broke()
		c.end()
	}
}
