package workload

import (
	"context"

	"lockbench/history"
	"lockbench/lock"
)

// model is how workers use one kind of lock.
type model struct {
	// ask makes one attempt at a request.
	ask func(ctx context.Context, w *worker, r request) (lock.Hold, error)
	// vary, if set, makes a request of the load more than to take the key and release it.
	vary func(w *worker, r request) request
	// writes is the mode of a request that does not read.
	writes history.Mode
}

// models go by the ability that each needs.
var models = map[lock.Ability]model{
	"":                {ask: askPlainly},
	lock.CanReenter:   {ask: askPlainly, vary: varyEntries},
	lock.CanReadWrite: {ask: askForSide, vary: varySides, writes: history.Write},
	lock.CanPermit:    {ask: askForPermit},
	lock.CanElect:     {ask: campaign, vary: varyObserving},
}

func askPlainly(ctx context.Context, w *worker, r request) (lock.Hold, error) {
	return w.locker.Acquire(ctx, r.key.tagged)
}

func varyEntries(w *worker, r request) request {
	if w.random.IntN(2) == 0 {
		return r.halve(reenter)
	}
	return r
}

func askForSide(ctx context.Context, w *worker, r request) (lock.Hold, error) {
	if r.mode == history.Read {
		return w.locker.(lock.ReadWriter).Read(ctx, r.key.tagged)
	}
	return w.locker.(lock.ReadWriter).Write(ctx, r.key.tagged)
}

// varySides makes one worker in four a writer. If each drew its side, all would soon
// wait to write, and a lock that starves writers would have no reader left to prefer.
func varySides(w *worker, r request) request {
	const share = 4
	// The place moves on in each four, so that every side of a mix has writers.
	if writer := (w.id+w.id/share)%share == 0; !writer {
		r.mode = history.Read
	} else if w.downgrades && w.random.IntN(share) == 0 {
		return r.halve(downgrade)
	}
	return r
}

func askForPermit(ctx context.Context, w *worker, r request) (lock.Hold, error) {
	return w.locker.(lock.Semaphore).Permit(ctx, r.key.tagged, w.pool.load.Permits)
}
