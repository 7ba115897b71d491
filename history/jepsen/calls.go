package jepsen

import (
	"cmp"
	"fmt"
	"math"

	"lockbench/history"
)

// Never is where a call completes that has no completion, and a fault ends that is not healed.
const Never = math.MaxInt32

// idle is the open call of a process that has none.
const idle = -1

// Call is an invoke together with its completion.
type Call struct {
	Op history.Op
	// Outcome is OK, Fail or Info. It is Info also if there is no completion.
	Outcome history.Type
	// Guessed says that the history does not tell whose call this is, so that it
	// may be that of another client than Client.
	Guessed bool
	// Worker is a place in Processes.
	Worker int
	// Invoked and Completed are places in Events.
	Invoked, Completed int
	// Client is the owner, which several processes may share. It is empty if the
	// process has none with a name.
	Client string
	// Fence is that of a granted acquire, or 0.
	Fence uint64
}

// pair begins a call, or completes the one that the process has under way.
func (b *builder) pair(e *history.Event, process int64, text *splitter) error {
	worker, known := b.workers[process]
	if !known {
		worker = len(b.Processes)
		b.workers[process], b.Processes, b.open = worker, append(b.Processes, process), append(b.open, idle)
	}
	e.Worker = worker
	at := b.open[worker]
	switch {
	case e.Type == history.Invoke && at != idle:
		return fmt.Errorf("process %d invokes %s while its %s is under way", process, e.Op, b.Calls[at].Op)
	case e.Type == history.Invoke:
		at, b.open[worker] = len(b.Calls), len(b.Calls)
		b.Calls = append(b.Calls,
			Call{Op: e.Op, Outcome: history.Info, Worker: worker, Invoked: len(b.Events), Completed: Never})
	case at == idle || b.Calls[at].Op != e.Op:
		return fmt.Errorf("%s %s by process %d has no invoke", e.Op, e.Type, process)
	default:
		b.Calls[at].Outcome, b.Calls[at].Completed, b.open[worker] = e.Type, len(b.Events), idle
	}
	call := &b.Calls[at]
	client, fence, err := b.readValue(text)
	call.Client = cmp.Or(client, call.Client)
	if e.Op == history.Acquire && e.Type == history.OK {
		call.Fence = fence
	}
	return err
}
