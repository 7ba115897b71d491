package child

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"lockbench/internal/clock"
)

// patience is how long a signal may take to show. A thread that is waiting for a
// disk takes none until the disk has answered.
const patience = time.Minute

// SignalTree signals a process and its descendants, which a signal to the
// group would miss if they began sessions of their own, as PostgreSQL's do.
func SignalTree(pid int, signal syscall.Signal) error {
	tree, err := list(pid)
	return errors.Join(err, sendAll(tree, signal))
}

// StopTree stops a process and its descendants, and returns them once the system
// shows every thread of theirs stopped. It names each descendant to beforeStop first.
func StopTree(ctx context.Context, pid int, beforeStop func(tree []int)) (stopped []int, err error) {
	for { // one that had not stopped yet may have forked behind the listing
		tree, err := list(pid)
		if err != nil {
			return nil, err
		}
		if tree = slices.DeleteFunc(tree, gone); !slices.Contains(tree, pid) {
			return nil, fmt.Errorf("stop process %d: it has ended", pid)
		}
		if slices.Equal(tree, stopped) {
			return stopped, nil
		}
		beforeStop(tree)
		if err := sendAll(tree, syscall.SIGSTOP); err != nil {
			return nil, err
		}
		if err := await(ctx, tree, "stop", still); err != nil {
			return nil, err
		}
		stopped = tree
	}
}

// KillTree kills a process and its descendants, and returns once they are gone.
func KillTree(ctx context.Context, pid int) error {
	tree, err := list(pid)
	if err := errors.Join(err, sendAll(tree, syscall.SIGKILL)); err != nil {
		return err
	}
	return await(ctx, tree, "end", gone)
}

// list stops a process, so that it forks no child behind the listing, and returns
// it and its descendants, parents first.
func list(pid int) ([]int, error) {
	if err := send(pid, syscall.SIGSTOP); err != nil {
		return nil, err
	}
	trees, err := Trees(pid)
	return trees[0], err
}

// Trees returns each of the processes with its descendants, parents first.
func Trees(pids ...int) (trees [][]int, _ error) {
	all, err := process.Pids()
	children := map[int][]int{}
	for _, id := range all {
		if parent, err := (&process.Process{Pid: id}).Ppid(); err == nil { // or else it has just ended
			children[int(parent)] = append(children[int(parent)], int(id))
		}
	}
	for _, pid := range pids {
		tree := []int{pid}
		for i := 0; i < len(tree); i++ {
			tree = append(tree, children[tree[i]]...)
		}
		trees = append(trees, tree)
	}
	return trees, err
}

func sendAll(tree []int, signal syscall.Signal) (err error) {
	for _, pid := range slices.Backward(tree) {
		err = errors.Join(err, send(pid, signal))
	}
	return err
}

func send(pid int, signal syscall.Signal) error {
	if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("signal process %d: %w", pid, err)
	}
	return nil
}

func await(ctx context.Context, pids []int, verb string, done func(pid int) bool) error {
	for _, pid := range pids {
		if !clock.Await(ctx, patience, func() bool { return done(pid) }) {
			return errors.Join(fmt.Errorf("process %d did not %s", pid, verb), context.Cause(ctx))
		}
	}
	return nil
}

func still(pid int) bool {
	stopped, _ := Stopped(pid) // it fails for one that is gone
	return stopped || gone(pid)
}

// gone is also true of a process that only waits for its parent to notice.
func gone(pid int) bool {
	status, _ := (&process.Process{Pid: int32(pid)}).Status() // it fails for one that is absent
	return slices.Contains(status, process.Zombie) || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
