// Package fenced is a fair Redis lock with fencing tokens and notice of loss.
//
// Each acquire makes a claim, which waits in a queue on the server. A release
// hands the lock straight to the first live claim and tells only its client.
// A claim, waiting or holding, lives for one lease after its latest request.
//
// Three rules make it safe when messages are lost or late. Every request names
// its claim and can be repeated. Every grant says when the request that it
// rests on was sent, and the client counts the lease from then on its own
// clock. Every claim is withdrawn in the end, however its acquire went.
//
// The Locker holds the client's side of this, and a Store the server's.
package fenced

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/lock"
	"lockbench/lock/redis/internal/session"
)

// Claim is one acquire, from its first request to its release.
type Claim struct {
	Key, ID string
	// Token is 0 until the claim has been granted.
	Token uint64
	// Unanswered says that a request of this claim may still be on its way.
	Unanswered bool
}

// Grant says that a claim owns its key until a lease after Asked. The zero
// Grant grants nothing.
type Grant struct {
	Token uint64
	Asked time.Time
}

// Store is the lock's state on the server.
type Store interface {
	// Notices delivers the grants that others hand to the claim, until stop is
	// called. A zero Grant says that one may have been missed.
	Notices(Claim) (notices <-chan Grant, stop func())
	// Ask queues the claim or keeps it alive. Without a grant, it says how long
	// the present holder's lease has to run.
	Ask(context.Context, Claim) (Answer, error)
	// Renew restarts the lease if the claim holds its key.
	Renew(context.Context, Claim) (held bool, err error)
	// Leave withdraws the claim, and hands the key on if the claim held it.
	Leave(context.Context, Claim) (held bool, err error)
}

// Answer is a grant, or else how long to wait before asking again.
type Answer struct {
	Grant
	Wait time.Duration
}

// Locker is one client of the lock. It is safe for concurrent use.
type Locker struct {
	*session.Session
	Store Store
	// leaving has a channel for each key whose latest acquire was given up. It is
	// closed when that claim has been withdrawn.
	leaving sync.Map
}

// bid is a claim that waits.
type bid struct {
	Claim
	replies chan reply
	// asking says that a request's reply has yet to be read.
	asking bool
}

// reply is how a request ended. The zero reply is none at all.
type reply struct {
	Answer
	answered bool
	err      error
}

// Acquire waits its turn, through any outage, until the context ends.
func (l *Locker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	// Attempts that give up faster than Redis answers must not each take a connection.
	if gone, ok := l.leaving.Load(key); ok {
		if _, err := session.Receive(ctx, l.Session, gone.(chan struct{}), l.Beat()); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	b := &bid{Claim: Claim{Key: key, ID: rand.Text()}, replies: make(chan reply, 1)}
	grant, err := l.wait(ctx, b)
	if err != nil {
		// The grant may have been made just now, so this is also a release.
		if withdrawn := l.withdraw(b); !session.Refused(err) {
			l.markLeaving(key, withdrawn)
		}
		return nil, err
	}
	claim := b.Claim
	claim.Token = grant.Token
	renew := func(ctx context.Context) (bool, error) { return l.Store.Renew(ctx, claim) }
	return &Hold{Watchdog: l.Watch(grant.Asked, renew), Claim: claim, locker: l}, nil
}

// wait asks every beat, which keeps the claim alive and makes up for any notice
// that was lost, or never sent because the holder died.
func (l *Locker) wait(ctx context.Context, b *bid) (Grant, error) {
	notices, stop := l.Store.Notices(b.Claim)
	defer stop()
	for {
		r, err := l.ask(ctx, b)
		if err != nil {
			return Grant{}, err
		}
		if !r.answered {
			b.Unanswered = true
			if session.Refused(r.err) {
				return Grant{}, fmt.Errorf("acquire %q: %w", b.Key, r.err)
			}
			r.Answer = Answer{Wait: l.Backoff()}
		}
		grant := r.Grant
		if grant.Token == 0 {
			if grant, err = session.Receive(ctx, l.Session, notices, min(r.Wait, l.Beat())); err != nil {
				return Grant{}, err
			}
		}
		// A stale grant is not released. Asking again renews it if it still
		// stands, and joins the queue if not.
		if grant.Token != 0 && l.Fresh(grant.Asked) {
			return grant, nil
		}
	}
}

// ask leaves its request to finish in the background if the context ends first.
func (l *Locker) ask(ctx context.Context, b *bid) (reply, error) {
	claim := b.Claim
	b.asking = l.Go(func() {
		request, cancel := l.Request()
		defer cancel()
		answer, err := l.Store.Ask(request, claim)
		b.replies <- reply{answer, err == nil, err}
	})
	if !b.asking {
		return reply{}, goredis.ErrClosed
	}
	select {
	case r := <-b.replies:
		b.asking = false
		return r, nil
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
}

// withdraw first gives a request that is on its way a moment to be answered.
// Overtaking it costs the server a second connection and a tombstone.
func (l *Locker) withdraw(b *bid) <-chan error {
	return l.CleanUp(func(ctx context.Context) (bool, error) {
		if b.asking {
			r, _ := session.Receive(ctx, l.Session, b.replies, min(l.Beat()/2, time.Second)) // an error leaves no reply
			b.asking, b.Unanswered = false, b.Unanswered || !r.answered
		}
		return l.Store.Leave(ctx, b.Claim)
	})
}

func (l *Locker) markLeaving(key string, withdrawn <-chan error) {
	gone := make(chan struct{})
	l.leaving.Store(key, gone)
	l.Go(func() {
		<-withdrawn //nolint:errcheck // a claim that cannot be withdrawn expires
		l.leaving.CompareAndDelete(key, gone)
		close(gone)
	})
}

func (l *Locker) leave(claim Claim) session.Undo {
	return func(ctx context.Context) (bool, error) { return l.Store.Leave(ctx, claim) }
}

// Hold is a granted claim, which is renewed until it is released or lost.
type Hold struct {
	*session.Watchdog
	Claim  Claim
	locker *Locker
}

// Token counts the grants of the key.
func (h *Hold) Token() uint64 { return h.Claim.Token }

// Release stops renewing first, so that the key expires if all else fails.
func (h *Hold) Release(ctx context.Context) error {
	h.Stop()
	return h.locker.Release(ctx, h.locker.leave(h.Claim))
}
