package child

import (
	"context"
	"errors"
	"fmt"
	"runtime"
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
	_, err := signalTree(pid, signal)
	return err
}

// StopTree stops a process and its descendants, and returns them once the system
// shows every thread of theirs stopped.
func StopTree(ctx context.Context, pid int) ([]int, error) {
	var stopped []int
	for { // one that had not stopped yet may have forked behind the listing
		tree, err := signalTree(pid, syscall.SIGSTOP)
		if err != nil {
			return nil, err
		}
		if tree = slices.DeleteFunc(tree, gone); slices.Equal(tree, stopped) {
			break
		}
		if err := await(ctx, tree, "stop", func(pid int) bool { return in(pid, process.Stop) }); err != nil {
			return nil, err
		}
		stopped = tree
	}
	if !slices.Contains(stopped, pid) {
		return nil, fmt.Errorf("stop process %d: it has ended", pid)
	}
	return stopped, nil
}

// KillTree kills a process and its descendants, and returns once they are gone.
func KillTree(ctx context.Context, pid int) error {
	tree, err := signalTree(pid, syscall.SIGKILL)
	return errors.Join(err, await(ctx, tree, "end", gone))
}

func signalTree(pid int, signal syscall.Signal) (tree []int, err error) {
	// A stopped process forks no child behind the listing.
	if err := send(pid, syscall.SIGSTOP); err != nil {
		return nil, err
	}
	all, err := process.Pids()
	children := map[int][]int{}
	for _, id := range all {
		if parent, err := (&process.Process{Pid: id}).Ppid(); err == nil { // or else it has just ended
			children[int(parent)] = append(children[int(parent)], int(id))
		}
	}
	tree = []int{pid}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
	}
	for _, member := range slices.Backward(tree) {
		err = errors.Join(err, send(member, signal))
	}
	return tree, err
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

// gone is also true of a process that only waits for its parent to notice.
func gone(pid int) bool { return in(pid, process.Zombie) }

// in says whether every thread of a process is in that state, or has ended.
func in(pid int, state string) bool {
	ids := []int32{int32(pid)}
	threads, err := (&process.Process{Pid: int32(pid)}).Threads()
	if err != nil && runtime.GOOS == "linux" { // no other system lists them
		return absent(pid)
	}
	for id := range threads {
		ids = append(ids, id)
	}
	return !slices.ContainsFunc(ids, func(id int32) bool {
		status, err := (&process.Process{Pid: id}).Status()
		if err != nil {
			return !absent(int(id))
		}
		return !slices.Contains(status, state) && !slices.Contains(status, process.Zombie)
	})
}

func absent(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
