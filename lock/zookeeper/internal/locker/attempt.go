package locker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/session"
)

// attempt is one call of Acquire, from its first request until its node is gone.
type attempt struct {
	*Locker
	ctx     context.Context
	recipe  Recipe
	path    string
	granted chan *hold // unbuffered, so that a grant is either taken or given back
	failed  chan error
}

// place is a claim that has a node, and the session borrowed for it.
type place struct {
	session *sharedSession
	claim   Claim
}

const (
	// grantShare, a divisor of the session timeout, is the least lease that a
	// grant comes with.
	grantShare = 10
	// slowLinkTries bounds the writes that are spent on getting more.
	slowLinkTries = 4
)

// leastLease is enough to renew a grant, which on a slow link takes more than
// grantShare. The slowest links may never give that much.
func leastLease(s *session.Session, tries int) time.Duration {
	if tries >= slowLinkTries {
		return s.Timeout() / grantShare
	}
	return max(s.Timeout()/grantShare, s.RoundTrip()*3/2)
}

// run starts afresh whenever the session or the place in the queue is lost. It
// takes over a Relay that has been released but still has its node, if there is
// one, and may return its own.
func (a *attempt) run(relay *place) *place {
	for {
		p, err := a.enter(relay)
		if err == nil {
			relay, err = a.occupy(p)
		}
		switch {
		case err == nil:
			return relay
		case a.ctx.Err() != nil:
			return nil
		case !errors.Is(err, session.ErrEnded) && !errors.Is(err, ErrRejoin):
			a.failed <- fmt.Errorf("lock %s: %w", a.path, err)
			return nil
		}
		relay = nil
	}
}

// enter makes a node. After an error there is none.
func (a *attempt) enter(relay *place) (p place, err error) {
	if relay != nil {
		p = place{relay.session, relay.claim.(Relay).Next()}
		if err = a.join(p); err != nil {
			_ = a.leave(*relay) // its Release has returned
		}
	} else {
		if p.session, err = a.borrowSession(); err != nil {
			return p, err
		}
		if err = p.session.Ready(a.ctx); err == nil {
			p.claim = a.recipe(p.session.Session, a.path)
			err = a.join(p)
		}
	}
	if err != nil {
		a.returnSession(p.session)
	}
	return p, err
}

// join creates the node, and finds out what became of a create that got no reply.
func (a *attempt) join(p place) error {
	if err := p.session.Login(p.session.Digest); err != nil {
		return err
	}
	err := p.claim.Join(a.ctx)
	if !session.Interrupted(err) {
		return err
	}
	found := false
	if err = p.session.CatchUp(); err == nil {
		found, err = p.claim.Find()
	}
	if found {
		return nil
	}
	// The create may yet be on its way. The servers refuse it now that the session
	// has moved, unless a handshake that is just as late moves it back.
	a.retire(p.session)
	return cmp.Or(err, ErrRejoin)
}

// occupy waits, holds and leaves. It returns no error if the caller got the key.
func (a *attempt) occupy(p place) (relay *place, err error) {
	_, isRelay := p.claim.(Relay)
	token, err := a.await(p)
	h := newHold(p, token)
	if isRelay {
		h.left <- nil
	}
	if err == nil {
		err = a.grant(h)
	}
	if err == nil && isRelay {
		return &p, nil
	}
	if left := a.leave(p); !isRelay {
		h.left <- left
	}
	a.returnSession(p.session)
	return nil, err
}

// await waits for the claim's turn, and makes sure that the news is not stale:
// the wait may have been long, the reply late or this process frozen.
func (a *attempt) await(p place) (token uint64, err error) {
	// A late create of another thread's may stand ahead, and would stay while this one waits.
	if _, isRelay := p.claim.(Relay); !isRelay && a.retired(p.session) {
		return 0, ErrRejoin
	}
	if token, err = p.claim.Wait(a.ctx); err != nil {
		return 0, err
	}
	s := p.session
	for tries := 0; time.Until(s.Expiry()) < leastLease(s.Session, tries); tries++ {
		if tries > 0 { // after a silence it takes two writes, some time apart
			select {
			case <-time.After(s.Timeout() / renewalShare):
			case <-a.ctx.Done():
				return 0, a.ctx.Err()
			}
		}
		if err := p.claim.Confirm(); errors.Is(err, zk.ErrNoNode) {
			return 0, ErrRejoin
		} else if err != nil && !session.Interrupted(err) {
			return 0, err
		}
	}
	return token, nil
}

// grant hands the hold to the caller, and keeps it until it is released. Even a
// lost hold keeps its node until then, which gives the holder time to stop.
func (a *attempt) grant(h *hold) error {
	a.holding.RLock()
	defer a.holding.RUnlock()
	if a.open.Err() != nil {
		return errClosed
	}
	select {
	case a.granted <- h:
	case <-a.ctx.Done():
		return a.ctx.Err()
	}
	h.keep(a.open, &a.tasks)
	select {
	case <-h.released:
	case <-a.open.Done():
	}
	return nil
}

// leave goes on, across reconnections, until the node or its session is gone.
func (l *Locker) leave(p place) error {
	err := session.Retry(p.claim.Leave)
	if err != nil {
		l.retire(p.session)
	}
	return err
}
