package bugs

import (
	"context"

	"lockbench/lock"
)

// uncounted gives a holder that enters again the hold that it has.
type uncounted struct{ sound }

func newUncounted(l sound) lock.Locker { return uncounted{l} }

func (uncounted) Reenter(_ context.Context, _ string, held lock.Hold) (lock.Hold, error) {
	return held, nil
}

// staleEntry knows a re-entry by its record of what it holds, and the release of a
// hold that was lost returns before it gets to that record.
type staleEntry struct {
	sound
	held map[string]bool
}

func newStaleEntry(l sound) lock.Locker { return staleEntry{l, map[string]bool{}} }

func (l staleEntry) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	if l.held[key] {
		return lock.BareHold(func(context.Context) error { delete(l.held, key); return nil }), nil
	}
	hold, err := l.sound.Acquire(ctx, key)
	if err != nil {
		return nil, err
	}
	l.held[key] = true
	return recorded{hold, func() { delete(l.held, key) }}, nil
}

func (l staleEntry) Reenter(ctx context.Context, key string, held lock.Hold) (lock.Hold, error) {
	if first, ok := held.(recorded); ok {
		held = first.Hold
	}
	return l.sound.Reenter(ctx, key, held)
}

type recorded struct {
	lock.Hold
	forget func()
}

func (h recorded) Release(ctx context.Context) error {
	select {
	case <-h.Lost():
	default:
		h.forget()
	}
	return h.Hold.Release(ctx)
}
