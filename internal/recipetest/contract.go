package recipetest

import (
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/link"
	"lockbench/lock"
)

// Excludes has clients open all at once and contend for a new key. With no
// fault, the only error that it allows is a refusal.
func (r Rig) Excludes(clients, turns int) {
	r.Helper()
	var (
		workers errgroup.Group
		holders atomic.Int32
		fence   atomic.Uint64
	)
	for range clients {
		workers.Go(func() (err error) {
			locker, err := r.Factory(r.Context(), r.Config)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, locker.Close()) }()
			for left := turns; left > 0; time.Sleep(time.Millisecond) {
				hold, err := locker.Acquire(r.Context(), "contended")
				if errors.Is(err, lock.ErrBusy) {
					continue
				}
				if err != nil {
					return err
				}
				left--
				if holders.Add(1) != 1 {
					r.Error("two clients hold the key")
				}
				if before := fence.Swap(hold.Token()); before != 0 && hold.Token() <= before {
					r.Errorf("token %d follows %d", hold.Token(), before)
				}
				time.Sleep(time.Millisecond)
				holders.Add(-1)
				if err := hold.Release(r.Context()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	Must(r, workers.Wait())
}

// KeepsKeysApart holds, all at once, keys that a server could take for each
// other or for code.
func (r Rig) KeepsKeysApart() {
	r.Helper()
	long := strings.Repeat("k", 300)
	for _, key := range []string{"a/b", "a", "A", "a ", "á", "", "..", "a\x00", "'); DROP TABLE x; --", long + "1", long + "2"} {
		r.Take(r.Open(), key)
	}
}

// ForgetsCancelledWaiter checks that a waiter which gave up blocks nobody, and
// can go on.
func (r Rig) ForgetsCancelledWaiter() {
	r.Helper()
	holder, waiter := r.Open(), r.Open()
	hold := r.Take(holder, "cancelled")
	r.Refused(waiter, "cancelled", 200*time.Millisecond)
	Must(r, hold.Release(r.Context()))
	r.Pass(holder, "cancelled")
	r.Pass(waiter, "cancelled")
}

// WarnsCutHolder cuts a holder off, which must hear of its loss before the key
// goes to another, and be able to go on after the heal. Only the holder has the
// rig's lease.
func (r Rig) WarnsCutHolder() {
	witness, other := r.Witness(r.Config.Lease/20), r.WithLease(LongLease).Open()
	holder, path := r.OpenLinked()
	hold := r.Take(holder, "cut")
	lost := hold.Lost() // taken now, so that only the lock's own timer can close it
	cut := path.Cut(link.Both)
	next := r.Take(other, "cut")
	if !witness.Warned(lost) {
		r.Error("the key was granted before its holder heard of the loss")
	}
	cut.Heal()
	_ = hold.Release(r.Context()) // it may say that the lock was lost
	r.Refused(holder, "cut", 200*time.Millisecond)
	Must(r, next.Release(r.Context()))
	witness.Must(r, r.Take(holder, "cut").Release(r.Context()))
}
