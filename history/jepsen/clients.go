package jepsen

import (
	"slices"

	"lockbench/history"
)

// maxThreads is the highest concurrency that is recognised.
const maxThreads = 1024

// usage is the clients that a process, or a thread, has named.
type usage struct {
	first   string
	several bool
}

func (u *usage) note(client string) {
	if u.first == "" {
		u.first = client
	}
	u.several = u.several || client != "" && client != u.first
}

// nameClients finds the client of each call that names none. Hazelcast's lock tests
// name it only in an ok, and keep the rest in a table that is not in the history.
// It is that of the process or, if every thread keeps its client through crashes,
// that of the thread.
func (b *builder) nameClients() {
	if !slices.ContainsFunc(b.Calls, func(c Call) bool { return c.Client != "" }) {
		return
	}
	threads := b.concurrency()
	byWorker, byThread := make([]usage, len(b.Processes)), make([]usage, threads)
	thread := func(c Call) *usage { return &byThread[b.Processes[c.Worker]%threads] }
	users, shared := map[string]int{}, false
	for _, c := range b.Calls {
		if c.Client == "" {
			continue
		}
		byWorker[c.Worker].note(c.Client)
		if threads > 0 {
			thread(c).note(c.Client)
		}
		worker, used := users[c.Client]
		users[c.Client], shared = c.Worker, shared || used && worker != c.Worker
	}
	renewed := slices.ContainsFunc(byThread, func(u usage) bool { return u.several })
	for i := range b.Calls {
		switch c := &b.Calls[i]; {
		case c.Client != "":
		case byWorker[c.Worker].first != "":
			c.Client, c.Guessed = byWorker[c.Worker].first, byWorker[c.Worker].several
		case threads > 0 && !renewed && thread(*c).first != "":
			c.Client = thread(*c).first
		default:
			// Unless the history shows that each process gets a new client, it may have another's.
			c.Guessed = shared || !renewed
		}
	}
}

// concurrency returns how many threads ran, or 0 if no crash shows it. When a call
// ends in info, Jepsen goes on with a process whose number is higher by that many.
func (b *builder) concurrency() int64 {
	began, crashed := map[int64]int{}, map[int64]int{}
	for _, c := range slices.Backward(b.Calls) {
		process := b.Processes[c.Worker]
		if began[process] = c.Invoked; c.Outcome == history.Info {
			crashed[process] = c.Completed
		}
	}
	if slices.Min(b.Processes) < 0 {
		return 0
	}
	for threads := int64(2); threads <= min(slices.Max(b.Processes), maxThreads); threads++ {
		unexplained := func(process int64) bool {
			at, ok := crashed[process-threads]
			return process >= threads && (!ok || at > began[process])
		}
		if !slices.ContainsFunc(b.Processes, unexplained) {
			return threads
		}
	}
	return 0
}
