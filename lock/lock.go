// Package lock is the contract between lockbench and a lock recipe. It
// depends on the standard library only, so a recipe can be used without the
// harness.
package lock

import (
	"context"
	"errors"
)

// ErrBusy is how a fail-fast recipe says that someone else holds the key and
// that the attempt certainly had no effect. Any other error from Acquire
// counts as an unknown outcome.
var ErrBusy = errors.New("lock is busy")

// Factory opens one client with its own connection and session, as a separate
// machine would. The context bounds the opening, not the life of the Locker.
type Factory func(context.Context, Config) (Locker, error)

// Locker is one client of a lock. The harness has at most one acquire, hold or
// release under way on it, and never re-enters a lock, unless it has the Ability.
type Locker interface {
	// Acquire waits for the key. The context bounds the wait, not the hold. An
	// attempt that returns an error leaves nothing behind for others to wait on.
	Acquire(ctx context.Context, key string) (Hold, error)
	// Close ends the session and every goroutine of the client.
	Close() error
}

// Hold is one grant of a key.
type Hold interface {
	// Token is the fencing token, which rises from one hold of a key to the
	// next. It is 0 if the recipe has none.
	Token() uint64
	// Lost is closed before anyone else can be granted the key. It is nil if
	// the recipe cannot tell.
	Lost() <-chan struct{}
	// Release gives the key up. It is called once, also after Lost has closed.
	Release(ctx context.Context) error
}

// BareHold is a Hold that has no token and cannot tell when it is lost. The
// function is its release.
type BareHold func(context.Context) error

// Token is always 0.
func (BareHold) Token() uint64 { return 0 }

// Lost is always nil.
func (BareHold) Lost() <-chan struct{} { return nil }

// Release calls the function.
func (h BareHold) Release(ctx context.Context) error { return h(ctx) }
