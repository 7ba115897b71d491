package recipetest

import (
	"context"
	"errors"
	"slices"
	"time"

	"lockbench/lock"
)

// HasAbilities wants the lock to announce these and no other, and tries each with no fault.
func (r Rig) HasAbilities(want ...lock.Ability) {
	r.Helper()
	tries := map[lock.Ability]func(key string){
		lock.CanShare: r.threadsExclude, lock.CanReenter: r.countsEntries, lock.CanReadWrite: r.readersShare,
		lock.CanDowngrade: r.downgrades, lock.CanPermit: r.fillsPermits, lock.CanElect: r.elects,
	}
	have := lock.AbilitiesOf(r.Open())
	for ability, try := range tries {
		if wanted := slices.Contains(want, ability); wanted != slices.Contains(have, ability) {
			r.Errorf("the abilities are %v, want %v", have, want)
		} else if wanted {
			try(string(ability))
		}
	}
}

// call asks for a key in some way.
type call func(context.Context) (lock.Hold, error)

func (r Rig) granted(ask call) lock.Hold {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	hold, err := ask(ctx)
	Must(r, err)
	return hold
}

// waitsFor wants a call to be granted only after the holds are released, and returns its hold.
func (r Rig) waitsFor(ask call, holds ...lock.Hold) lock.Hold {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	var granted lock.Hold
	returned := make(chan error, 1)
	go func() {
		var err error
		for granted, err = ask(ctx); errors.Is(err, lock.ErrBusy) && ctx.Err() == nil; granted, err = ask(ctx) {
			time.Sleep(2 * time.Millisecond)
		}
		returned <- err
	}()
	for i, hold := range holds {
		select {
		case err := <-returned:
			r.Fatalf("the call returned with %d holds in its way, and the error %v", len(holds)-i, err)
		case <-time.After(100 * time.Millisecond):
		}
		Must(r, hold.Release(ctx))
	}
	Must(r, <-returned)
	return granted
}

func acquire(l lock.Locker, key string) call {
	return func(ctx context.Context) (lock.Hold, error) { return l.Acquire(ctx, key) }
}

func (r Rig) threadsExclude(key string) {
	client := r.Open()
	thread := client.(lock.Sharer).Thread()
	hold := r.waitsFor(acquire(thread, key), r.Take(client, key))
	r.Refused(client, key, 100*time.Millisecond)
	r.waitsFor(acquire(r.Open(), key), hold) // the thread that gave up has taken nothing with it
}

func (r Rig) countsEntries(key string) {
	l := r.Open()
	outer := r.Take(l, key)
	inner := r.granted(func(ctx context.Context) (lock.Hold, error) { return l.(lock.Reentrant).Reenter(ctx, key, outer) })
	if inner.Token() != outer.Token() {
		r.Errorf("the token went from %d to %d on re-entry", outer.Token(), inner.Token())
	}
	r.waitsFor(acquire(r.Open(), key), inner, outer)
}

func read(l lock.Locker, key string) call {
	return func(ctx context.Context) (lock.Hold, error) { return l.(lock.ReadWriter).Read(ctx, key) }
}

func write(l lock.Locker, key string) call {
	return func(ctx context.Context) (lock.Hold, error) { return l.(lock.ReadWriter).Write(ctx, key) }
}

func (r Rig) readersShare(key string) {
	first, second := r.granted(read(r.Open(), key)), r.granted(read(r.Open(), key))
	r.waitsFor(read(r.Open(), key), r.waitsFor(write(r.Open(), key), second, first))
}

func (r Rig) downgrades(key string) {
	l := r.Open()
	writing := r.granted(write(l, key))
	reading := r.granted(func(ctx context.Context) (lock.Hold, error) { return l.(lock.Downgrader).Downgrade(ctx, key, writing) })
	r.waitsFor(write(r.Open(), key), r.waitsFor(read(r.Open(), key), writing), reading)
}

// fillsPermits has the later holder leave first.
func (r Rig) fillsPermits(key string) {
	permit := func() call {
		l := r.Open().(lock.Semaphore)
		return func(ctx context.Context) (lock.Hold, error) { return l.Permit(ctx, key, 2) }
	}
	r.granted(permit())
	r.waitsFor(permit(), r.granted(permit()))
}

func (r Rig) elects(key string) {
	campaign := func(name string) call {
		l := r.Open().(lock.Elector)
		return func(ctx context.Context) (lock.Hold, error) { return l.Campaign(ctx, key, name) }
	}
	observer := r.Open().(lock.Elector)
	learns := func(want string) {
		for name, deadline := "?", time.Now().Add(time.Minute); name != want; time.Sleep(time.Millisecond) { // it may lag
			var err error
			if name, err = observer.Leader(r.Context(), key); err != nil || time.Now().After(deadline) {
				r.Fatalf("the leader is %q, want %q; error %v", name, want, err)
			}
		}
	}
	learns("")
	first := r.granted(campaign("first"))
	learns("first")
	r.waitsFor(campaign(`"sécond"`), first)
	learns(`"sécond"`)
}
