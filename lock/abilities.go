package lock

import (
	"context"
	"fmt"
	"slices"
)

// A Locker may implement any of these interfaces. What Locker says of Acquire
// holds for each method that returns a Hold.

// Sharer is a client that several threads use at once, with one session.
type Sharer interface {
	// Thread returns the Locker of one more thread, with the abilities of the client. That
	// may be the client itself. A thread is never closed: it ends with its client.
	Thread() Locker
}

// Reentrant is a lock that its holder may enter again.
type Reentrant interface {
	// Reenter is called with the thread's first hold of the key, and keeps its token.
	// Holds are released latest first, and the key is free only after the last.
	Reenter(ctx context.Context, key string, held Hold) (Hold, error)
}

// ReadWriter is a lock with any number of readers, or one writer.
type ReadWriter interface {
	Read(ctx context.Context, key string) (Hold, error)
	Write(ctx context.Context, key string) (Hold, error)
}

// Downgrader is a ReadWriter whose writer can become a reader with no other writer in between.
type Downgrader interface {
	// Downgrade grants the read side to the writer, which then releases its write hold.
	Downgrade(ctx context.Context, key string, write Hold) (Hold, error)
}

// Semaphore is a lock with several holders.
type Semaphore interface {
	// Permit waits for one of so many permits. All who use a key give the same number.
	Permit(ctx context.Context, key string, permits int) (Hold, error)
}

// Elector holds elections.
type Elector interface {
	// Campaign waits until the candidate of that name leads. To release the hold is to resign.
	Campaign(ctx context.Context, key, name string) (Hold, error)
	// Leader returns the name of the one that leads, or "" if none does. It may lag,
	// but never goes back to an earlier leader.
	Leader(ctx context.Context, key string) (string, error)
}

// Ability names one of those interfaces, as a driver announces it.
type Ability string

// The abilities. That of a model has its name.
const (
	CanShare     Ability = "shared"
	CanReenter   Ability = "reentrant"
	CanReadWrite Ability = "rw"
	CanDowngrade Ability = "downgrade"
	CanPermit    Ability = "semaphore"
	CanElect     Ability = "election"
)

// Proxy is a Locker that stands for another. It has the methods of every ability,
// and so must say which of them work.
type Proxy interface{ Abilities() []Ability }

var abilities = []struct {
	name Ability
	has  func(Locker) bool
}{
	{CanShare, is[Sharer]},
	{CanReenter, is[Reentrant]},
	{CanReadWrite, is[ReadWriter]},
	{CanDowngrade, is[Downgrader]},
	{CanPermit, is[Semaphore]},
	{CanElect, is[Elector]},
}

func is[T any](l Locker) bool {
	_, ok := l.(T)
	return ok
}

// AbilitiesOf lists what a Locker can do beyond being a mutex.
func AbilitiesOf(l Locker) (names []Ability) {
	if proxy, ok := l.(Proxy); ok {
		return proxy.Abilities()
	}
	for _, ability := range abilities {
		if ability.has(l) {
			names = append(names, ability.name)
		}
	}
	return names
}

// LackError is an ability that a lock was asked for and does not have.
type LackError Ability

func (e LackError) Error() string {
	return fmt.Sprintf("the lock lacks the ability %q", string(e))
}

// Require returns a LackError for the first of these that the Locker lacks.
func Require(l Locker, needed ...Ability) error {
	for _, ability := range needed {
		if !slices.Contains(AbilitiesOf(l), ability) {
			return LackError(ability)
		}
	}
	return nil
}
