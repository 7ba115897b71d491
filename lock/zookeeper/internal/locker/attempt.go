package locker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/session"
)

// attempt is one call of Acquire, from its first request until its node is gone.
type attempt struct {
	*locker
	path    string
	granted chan *hold // unbuffered, so that a grant is either taken or given back
	failed  chan error
}

// grantShare, a divisor of the session timeout, is the least lease that a grant
// comes with: enough to renew it.
const grantShare = 10

// run starts afresh whenever the session or the place in the queue is lost.
func (a *attempt) run(ctx context.Context) {
	for {
		err := a.bid(ctx)
		if err == nil {
			return
		}
		if !errors.Is(err, session.ErrEnded) && !errors.Is(err, ErrRejoin) {
			a.failed <- fmt.Errorf("lock %s: %w", a.path, err)
			return
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// bid is the life of one node. It returns nil if the caller got the key.
func (a *attempt) bid(ctx context.Context) error {
	s, err := a.borrowSession()
	if err != nil {
		return err
	}
	defer a.returnSession(s)
	if err := s.Ready(ctx); err != nil {
		return err
	}
	if err := s.Login(s.Digest); err != nil {
		return err
	}

	claim := a.recipe(s.Session, a.path)
	if err := a.join(ctx, s, claim); err != nil {
		return err
	}
	h, err := a.await(ctx, s.Session, claim)
	if err == nil {
		err = a.grant(ctx, h)
	}
	if err != nil {
		_ = a.leave(s, claim) // the session's end does what this could not
		return err
	}
	select { // even a lost hold keeps its node, which gives the holder time to stop
	case <-h.released:
	case <-a.open.Done():
	}
	h.left <- a.leave(s, claim)
	return nil
}

// join returns nil if and only if the claim has a node to take away later.
func (a *attempt) join(ctx context.Context, s *sharedSession, claim Claim) error {
	err := claim.Join(ctx)
	if !session.Interrupted(err) {
		return err
	}
	found := false
	if err = s.CatchUp(); err == nil {
		found, err = claim.Find()
	}
	if found {
		return nil
	}
	// The create may yet be on its way. The servers refuse it now that the session
	// has moved, unless a handshake that is just as late moves it back.
	a.retire(s)
	if err != nil {
		return err
	}
	return ErrRejoin
}

// await waits for the claim's turn, and makes sure that the news is not stale:
// the wait may have been long, the reply late or this process frozen.
func (a *attempt) await(ctx context.Context, s *session.Session, claim Claim) (*hold, error) {
	token, err := claim.Wait(ctx)
	if err != nil {
		return nil, err
	}
	for tries := 0; time.Until(s.Expiry()) < s.Timeout()/grantShare; tries++ {
		if tries > 0 { // after a silence it takes two writes, some time apart
			select {
			case <-time.After(s.Timeout() / renewalShare):
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		if err := claim.Confirm(); errors.Is(err, zk.ErrNoNode) {
			return nil, ErrRejoin
		} else if err != nil && !session.Interrupted(err) {
			return nil, err
		}
	}
	return newHold(s, claim, token), nil
}

// grant hands the hold to the caller, and keeps it until it is released or lost.
func (a *attempt) grant(ctx context.Context, h *hold) error {
	a.holding.RLock()
	defer a.holding.RUnlock()
	if a.open.Err() != nil {
		return errClosed
	}
	select {
	case a.granted <- h:
		h.keep(a.open, &a.tasks)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// leave goes on, across reconnections, until the node or its session is gone.
func (a *attempt) leave(s *sharedSession, claim Claim) error {
	err := session.Retry(claim.Leave)
	if err != nil {
		a.retire(s)
	}
	return err
}
