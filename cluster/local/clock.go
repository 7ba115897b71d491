package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"lockbench/internal/wallclock"
)

func (n *nodes) SetClock(ctx context.Context, node int, offset time.Duration) error {
	p := n.processes[node]
	if err := p.setClock(ctx, offset); err != nil {
		return fmt.Errorf("set the clock of %s: %w", p.node.Name, err)
	}
	return nil
}

func (p *process) setClock(ctx context.Context, offset time.Duration) (err error) {
	run := p.alive()
	switch {
	case run == nil && offset == 0:
		return nil
	case run == nil:
		return p.notRunning()
	}
	if err := debug(func() error { return wallclock.Check(run.process.Pid) }); err != nil {
		return fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
	}
	if !run.paused.Load() {
		defer func() { err = errors.Join(err, p.resume()) }()
	}
	tree, err := p.pause(ctx)
	for _, pid := range tree {
		err = errors.Join(err, debug(func() error { return wallclock.Set(pid, offset) }))
	}
	return err
}

// debug reaches into a node's memory, as the node's user if the harness may not.
// It cannot start as that user, to whom the harness's own memory is closed.
func debug(reach func() error) error {
	err := reach()
	if errors.Is(err, fs.ErrPermission) {
		asNodeUser(func() { err = reach() })
	}
	return err
}
