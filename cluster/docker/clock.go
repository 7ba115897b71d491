package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/moby/moby/client"

	"lockbench/internal/child"
	"lockbench/internal/wallclock"
)

func (n *nodes) SetClock(ctx context.Context, node int, offset time.Duration) error {
	if err := n.setClock(ctx, node, offset); err != nil {
		return fmt.Errorf("set the clock of %s: %w", n.containers[node].spec.Name, err)
	}
	return nil
}

func (n *nodes) setClock(ctx context.Context, node int, offset time.Duration) (err error) {
	id := n.containers[node].id
	inspected, err := n.engine.ContainerInspect(ctx, id, client.ContainerInspectOptions{})
	if err != nil {
		return err
	}
	state := inspected.Container.State
	switch {
	case !state.Running && offset == 0:
		return nil
	case !state.Running:
		return errors.New("it is not running")
	}
	if err := checkReach(state.Pid, id); err != nil {
		return fmt.Errorf("%w: %w; use --runtime local", errors.ErrUnsupported, err)
	}
	defer func() { err = errors.Join(err, child.SignalTree(state.Pid, syscall.SIGCONT)) }()
	if state.Paused {
		// Frozen is not stopped. With the signal waiting, they stop as they thaw and run no code.
		steady, cancel := uninterrupted(ctx)
		defer cancel()
		if err := child.SignalTree(state.Pid, syscall.SIGSTOP); err != nil {
			return err
		}
		if err := n.Resume(steady, node); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, n.Pause(steady, node)) }()
	}
	tree, err := child.StopTree(ctx, state.Pid, func([]int) {})
	for _, pid := range tree {
		err = errors.Join(err, wallclock.Set(pid, offset))
	}
	return err
}

// checkReach says why the harness cannot step the clock of a container's process.
// The pid is in the engine's numbering, and here it may be a stranger's.
func checkReach(pid int, containerID string) error {
	groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // without them it is not the container's
	if !strings.Contains(string(groups), containerID) {
		return errors.New("the engine's processes cannot be seen from here, as when it runs in a virtual machine")
	}
	return wallclock.Check(pid)
}
