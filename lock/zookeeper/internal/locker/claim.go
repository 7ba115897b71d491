package locker

import (
	"context"
	"errors"

	"lockbench/lock/zookeeper/internal/session"
)

// ErrRejoin is how a Claim says that its node is gone or of no use, so that the
// attempt must start again.
var ErrRejoin = errors.New("the place in the queue is gone")

// Recipe makes a claim on the key at a path, without sending anything. Under Acquire
// a session has one claim on a key at a time.
type Recipe func(s *session.Session, path string) Claim

// Claim is one bid for a key, made with one ephemeral node. It is the part in
// which recipes differ. Its methods take no notice of the context while a
// request is under way, so that the outcome is always known.
type Claim interface {
	// Join creates the node. Unless it is session.Interrupted, an error means
	// that there is none.
	Join(ctx context.Context) error
	// Find looks for the node of an interrupted Join, and adopts it.
	Find() (bool, error)
	// Wait returns the fencing token when the node's turn has come.
	Wait(ctx context.Context) (token uint64, err error)
	// Confirm proves with a session.Write that the node still stands, or returns
	// zk.ErrNoNode. It may still be running when Leave is called.
	Confirm() error
	// Leave deletes the node. It is called again if it is interrupted.
	Leave() error
}

// Relay is a Claim that can leave and join again in one write. Release does not
// wait for its node to go, so that an Acquire which follows at once can share
// that write. Nothing is held back for one that may not come.
type Relay interface {
	Claim
	// Next makes a claim whose Join also does this one's Leave, or neither.
	Next() Claim
}
