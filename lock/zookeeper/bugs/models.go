package bugs

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/planted"
	"lockbench/lock/zookeeper"
	"lockbench/lock/zookeeper/internal/locker"
)

// OfModels lists the bugs that take a script with threads, or for another model, to show.
func OfModels() []planted.Bug {
	return []planted.Bug{
		{
			Name: "bug-zk-shared-node", Check: planted.Exclusion, New: sharedNodes(newAdopter),
			About: "a thread takes its client's node for its own",
		},
		{
			Name: "bug-zk-shared-cleanup", Check: planted.Exclusion, New: sharedNodes(newSweeper),
			About: "a thread that gives up deletes every node of its client",
		},
		{
			Name: "bug-zk-inner-release", Model: "reentrant", Check: planted.Exclusion, New: amend(newUncounted),
			About: "the first release frees a lock that was entered twice",
		},
		{
			Name: "bug-zk-stale-entry", Model: "reentrant", Check: planted.Exclusion, New: amend(newStaleEntry),
			About: "a lost hold is not forgotten, so the next acquire is taken for a re-entry",
		},
		{
			Name: "bug-zk-writer-behind", Model: "rw", Check: planted.Progress, New: amend(newWriterBehind),
			About: "a woken reader waits for the writer behind it",
		},
		{
			Name: "bug-zk-late-downgrade", Model: "rw", Check: planted.Exclusion, New: amend(newLateDowngrade),
			About: "a writer that downgrades joins the end of the line, and the next writer gets in",
		},
		{
			Name: "bug-zk-one-holder-watched", Model: "semaphore:2", Check: planted.Progress, New: permitsBy(newOneWatched),
			About: "a waiter watches one holder, and misses the release of another",
		},
		{
			Name: "bug-zk-count-then-create", Model: "semaphore:2", Check: planted.Exclusion, New: permitsBy(newCounter),
			About: "counts the holders and then joins them, as may another meanwhile",
		},
		{
			Name: "bug-zk-deaf-leader", Model: "election", Check: planted.Exclusion, New: amend(newDeafLeader),
			About: "a leader that is cut off does not step down",
		},
		{
			Name: "bug-zk-leader-by-name", Model: "election", Check: planted.Exclusion, New: amend(newByName),
			About: "an observer sorts the nodes by their names, and not by their numbers",
		},
	}
}

// sound is the reference, with the abilities that the bugs here keep.
type sound interface {
	lock.Locker
	lock.Reentrant
	lock.ReadWriter
	lock.Elector
	Bid(ctx context.Context, key string, recipe locker.Recipe) (lock.Hold, error)
	Query(ctx context.Context, key string, read locker.Reading) (string, error)
}

// amend makes the reference with some of its methods replaced.
func amend(wrap func(sound) lock.Locker) lock.Factory {
	return func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		l, err := zookeeper.New(ctx, config)
		if err != nil {
			return nil, err
		}
		return wrap(l.(sound)), nil
	}
}
