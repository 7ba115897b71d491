package link

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Action is what a Trap does to the message that springs it.
type Action uint8

const (
	// Break drops the message and closes its connection at both ends.
	Break Action = iota
	// Hold keeps the message, and those behind it on its connection, until the
	// trap is told what to do. The link's other connections go on.
	Hold
)

// Trap waits for one message. The traps of a link form a chain: each counts
// messages only once those before it have sprung or been cleared.
type Trap struct {
	link      *Link
	direction Direction
	nth       int64
	seen      atomic.Int64
	sprung    chan struct{}
	then      func(*Trap)
	caught    atomic.Pointer[connection]

	cleared chan struct{}
	once    sync.Once
}

// Trap aims at the nth message in one direction, counted from 1 over all
// connections of the link.
func (l *Link) Trap(direction Direction, nth int, action Action) *Trap {
	return l.Catch(direction, nth, func(t *Trap) {
		if action == Break {
			t.Break()
		}
	})
}

// Catch is a Trap that holds its message, and then calls a function on the
// goroutine that carries it.
func (l *Link) Catch(direction Direction, nth int, then func(*Trap)) *Trap {
	t := &Trap{link: l, direction: direction, nth: int64(nth), then: then}
	t.sprung, t.cleared = make(chan struct{}), make(chan struct{})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.chain = append(l.chain, t)
	l.armed.Store(true)
	return t
}

// Sprung is closed when the message has come.
func (t *Trap) Sprung() <-chan struct{} { return t.sprung }

// Seen counts the messages that have come in the trap's direction in its turn.
func (t *Trap) Seen() int { return int(t.seen.Load()) }

// Clear disarms the trap, and delivers what it holds. It may be called more
// than once.
func (t *Trap) Clear() {
	t.once.Do(func() {
		t.link.mu.Lock()
		defer t.link.mu.Unlock()
		t.link.unchain(t)
		close(t.cleared)
	})
}

// Break drops the message that the trap holds, and closes its connection.
func (t *Trap) Break() {
	if c := t.caught.Load(); c != nil {
		c.reset()
	}
	t.Clear()
}

// Silence drops the message that the trap holds and all that follows on its
// connection, either way, and tells neither end. Only Break ends that.
func (t *Trap) Silence() {
	if c := t.caught.Load(); c != nil {
		c.silent.Store(true)
	}
	t.Clear()
}

// unchain needs l.mu.
func (l *Link) unchain(t *Trap) {
	l.chain = slices.DeleteFunc(l.chain, func(other *Trap) bool { return other == t })
	l.armed.Store(len(l.chain) > 0)
}

// spring returns the trap that waits for this very message, or nil.
func (c *connection) spring(direction Direction) *Trap {
	l := c.link
	if !l.armed.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.chain) == 0 {
		return nil
	}
	t := l.chain[0]
	if t.direction&direction == 0 || t.seen.Add(1) != t.nth {
		return nil
	}
	l.unchain(t)
	t.caught.Store(c)
	close(t.sprung)
	return t
}
