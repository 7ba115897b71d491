// Package recipetest holds what the tests of several recipes and services ask
// of them alike, on real servers.
package recipetest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"lockbench/cluster"
	"lockbench/internal/testbed"
	"lockbench/lock"
)

// LongLease does not run out on a loaded machine, nor before Take gives up.
const LongLease = 2 * time.Minute

// Rig opens clients of one recipe that contend with each other.
type Rig struct {
	*testing.T
	Cluster *cluster.Cluster
	Factory lock.Factory
	Config  lock.Config
}

// New returns a rig with a prefix of its own.
func New(t *testing.T, c *cluster.Cluster, factory lock.Factory, lease time.Duration) Rig {
	return Rig{T: t, Cluster: c, Factory: factory, Config: testbed.Config(c, lease)}
}

// WithLease returns the rig with another lease for the clients that it opens. Give
// a short one only to the client whose lease is under test.
func (r Rig) WithLease(lease time.Duration) Rig {
	r.Config.Lease = lease
	return r
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Open returns a client that closes with the test.
func (r Rig) Open() lock.Locker {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel() // which must not end the client
	locker, err := r.Factory(ctx, r.Config)
	Must(r, err)
	r.Cleanup(func() { _ = locker.Close() }) // its server may be out of reach
	return locker
}

// OpenLinked is Open through a link of the client's own.
func (r Rig) OpenLinked() (lock.Locker, *cluster.Client) {
	r.Helper()
	link := testbed.Connect(r, r.Cluster)
	r.Config.Endpoints = link.Endpoints
	return r.Open(), link
}

// Take asks until the key is granted, and fails the test after a minute.
func (r Rig) Take(locker lock.Locker, key string) lock.Hold {
	r.Helper()
	hold, err := Persist(r.Context(), locker, key)
	Must(r, err)
	return hold
}

// Pass takes the key and releases it.
func (r Rig) Pass(locker lock.Locker, key string) {
	r.Helper()
	Must(r, r.Take(locker, key).Release(r.Context()))
}

// Refused fails the test if the key is granted within that time.
func (r Rig) Refused(locker lock.Locker, key string, within time.Duration) {
	r.Helper()
	Must(r, r.Refusal(locker, key, within))
}

// Refusal is Refused as an error, for a test in which a stall could free the key.
func (r Rig) Refusal(locker lock.Locker, key string, within time.Duration) error {
	ctx, cancel := context.WithTimeout(r.Context(), within)
	defer cancel()
	if _, err := Persist(ctx, locker, key); !errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(fmt.Errorf("asking for %q, which is taken, did not time out", key), err)
	}
	return nil
}

// Persist asks again after each refusal or error, for a minute at most.
func Persist(ctx context.Context, locker lock.Locker, key string) (lock.Hold, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel() // which must not end the hold
	for {
		hold, err := locker.Acquire(ctx, key)
		if err == nil {
			return hold, nil
		}
		if ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), err)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// IsLost says whether the hold's loss has been told.
func IsLost(hold lock.Hold) bool { return IsClosed(hold.Lost()) }

// IsClosed says whether the signal has been given.
func IsClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
