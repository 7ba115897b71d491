package session

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// Beat is a quarter of the lease: the time between renewals, and how long one
// round trip may take, so that a second renewal fits in when the first is lost.
func (s *Session) Beat() time.Duration { return s.Lease / 4 }

// Backoff is the pause after a request has failed.
func (s *Session) Backoff() time.Duration { return min(s.Lease/40, 100*time.Millisecond) }

// Memory is how long a clean-up is tried again, and so how late a request may
// arrive and still be undone. What a later one takes expires after one lease.
func (s *Session) Memory() time.Duration { return 10 * s.Lease }

// Request bounds one request, which takes several round trips if it must first
// connect, log in or send its script. It does not end with the caller's context,
// as it is better to learn what a request did than to cut it short.
func (s *Session) Request() (context.Context, context.CancelFunc) {
	return context.WithTimeout(s.life, s.Lease)
}

// Sleep waits for the time to pass. It fails if the context or the session ends.
func (s *Session) Sleep(ctx context.Context, d time.Duration) error {
	_, err := Receive[struct{}](ctx, s, nil, d)
	return err
}

// Receive waits for a value, and returns the zero value if none comes in time.
// It fails if the context or the session ends.
func Receive[T any](ctx context.Context, s *Session, from <-chan T, limit time.Duration) (value T, err error) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case value = <-from:
	case <-timer.C:
	case <-ctx.Done():
		err = ctx.Err()
	case <-s.Closed():
		err = goredis.ErrClosed
	}
	return value, err
}

// Await runs a request, and leaves it to finish in the background if the context
// ends first. By itself go-redis does not interrupt a read.
func Await[T any](ctx context.Context, s *Session, request func() (T, error)) (T, error) {
	var (
		value, none T
		err         error
	)
	done := make(chan struct{})
	if !s.Go(func() { value, err = request(); close(done) }) {
		return none, goredis.ErrClosed
	}
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// Refused tells an error that waiting will not mend, such as a missing permission,
// from an outage, a restart, a failover or a slot that is being moved.
func Refused(err error) bool {
	_, answered := errors.AsType[goredis.Error](err)
	_, moved := goredis.IsMovedError(err)
	_, moving := goredis.IsAskError(err)
	return answered && !moved && !moving && !goredis.IsTryAgainError(err) && !goredis.IsClusterDownError(err) &&
		!goredis.IsLoadingError(err) && !goredis.IsReadOnlyError(err)
}

// Undo gives up what a client has on the server, and reports whether that was
// the lock itself. It must be safe to repeat.
type Undo func(context.Context) (held bool, err error)

// CleanUp repeats undo in the background until the server has answered. The
// outcome arrives on the channel, which the caller may ignore.
func (s *Session) CleanUp(undo Undo) <-chan error {
	outcome := make(chan error, 1)
	if !s.start(&s.cleanups, func() { outcome <- s.insist(undo) }) {
		outcome <- goredis.ErrClosed
	}
	return outcome
}

func (s *Session) insist(undo Undo) error {
	try := func() (bool, error) {
		ctx, cancel := s.Request()
		defer cancel()
		return undo(ctx)
	}
	held, err := try()
	if err == nil {
		if !held {
			return ErrNotHeld
		}
		return nil
	}
	// Clean-ups pile up in an outage. They take turns, so as not to flood a
	// server that is coming back.
	giveUp := time.Now().Add(s.Memory())
	s.retrying.Lock()
	defer s.retrying.Unlock()
	for time.Now().Before(giveUp) {
		// Finding nothing to undo is no error now: an earlier try may have done it.
		if _, err = try(); err == nil || s.Sleep(s.life, s.Backoff()) != nil {
			break
		}
	}
	return err
}

// Release waits for a CleanUp, but not past the lease, when the lock has freed
// itself. The clean-up goes on even if the context ends.
func (s *Session) Release(ctx context.Context, undo Undo) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Lease, errUnanswered)
	defer cancel()
	select {
	case err := <-s.CleanUp(undo):
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

var errUnanswered = errors.New("the release got no answer within the lease")
