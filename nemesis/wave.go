package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// Wave is some plays that share their faults on servers and processes. At such a
// step each waits for the others, and the fault is applied once. Their scripts
// must have the same Beat.
type Wave struct {
	mu       sync.Mutex
	players  int
	meeting  *meeting
	prefixes []string
	effects  []*effect
}

// meeting is one moment that the players wait for each other at.
type meeting struct {
	come   int
	do     func() *effect
	result *effect
	over   chan struct{}
}

// effect is what a shared step has done.
type effect struct {
	// nodes are the servers that it is about, the chief one first.
	nodes []int
	// missed says why it could not happen, and err what went wrong.
	missed string
	err    error
	undo   func(context.Context) error
	undone bool
	felt   atomic.Bool
}

// NewWave expects that many plays. Each either calls Play or else Leave.
func NewWave(plays int) *Wave { return &Wave{players: plays} }

// Gather returns once every play has called it or left.
func (w *Wave) Gather() { w.meet(nil) }

// meet waits for the others, and has one of them call do, if it is not nil. It
// needs no context: each player comes or leaves in bounded time.
func (w *Wave) meet(do func() *effect) *effect {
	w.mu.Lock()
	if w.meeting == nil {
		w.meeting = &meeting{do: do, over: make(chan struct{})}
	}
	m := w.meeting
	m.come++
	w.unlockAndConvene()
	<-m.over
	return m.result
}

func (w *Wave) unlockAndConvene() {
	m := w.meeting
	if m == nil || m.come < w.players {
		w.mu.Unlock()
		return
	}
	w.meeting = nil
	w.mu.Unlock()
	defer close(m.over)
	if m.do != nil {
		m.result = m.do()
	}
}

// apply has one player cause an effect, which the wave will undo at the latest
// when its last player leaves.
func (w *Wave) apply(ctx context.Context, e *effect, cause func(context.Context) error) error {
	return w.meet(func() *effect {
		ctx, cancel := uninterrupted(ctx)
		defer cancel()
		w.effects, e.err = append(w.effects, e), cause(ctx)
		return e
	}).err
}

func (e *effect) heal(ctx context.Context) *effect {
	if e.undo != nil && !e.undone {
		ctx, cancel := uninterrupted(ctx)
		defer cancel()
		e.undone = true
		if err := e.undo(ctx); err != nil {
			e.err = fmt.Errorf("heal a fault: %w", err)
		}
	}
	return e
}

// Leave takes one play out. The last heals whatever is still in force.
func (w *Wave) Leave(ctx context.Context) (err error) {
	w.mu.Lock()
	w.players--
	last := w.players == 0
	w.unlockAndConvene()
	if last {
		for _, e := range slices.Backward(w.effects) {
			if !e.undone {
				e.err = nil // it has been told
				err = errors.Join(err, e.heal(ctx).err)
			}
		}
	}
	return err
}
