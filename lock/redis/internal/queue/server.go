// Package queue is a Redis lock in which the first in line holds the key. It is
// a Store for the Locker of package fenced, whose three rules it keeps.
//
// Each claim takes a place in a line, which lasts for a lease after its latest
// request, by the server's clock. Whichever request puts a new place first also
// publishes a wake-up to that place's client, which then asks for its token.
//
// A waiter renews its place, and does not learn from that whether it is first.
// So no wake-up may go missing unnoticed: a client that waits pings its
// subscription, replaces one that is silent or broken, and then looks again.
package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/lock"
	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/session"
)

// Server is the fenced.Store: one script, and one pub/sub channel a client.
type Server struct {
	*session.Session
	waiters
	script Script
	id     string
	// renewals waits for as long as the reply to a holder's renewal is of use.
	renewals *goredis.Client
}

// Open connects, and returns once the client would hear a wake-up.
func Open(ctx context.Context, config lock.Config, script Script, subscribe Subscriber) (*Server, error) {
	base, err := session.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Server{Session: base, script: script, id: rand.Text(), renewals: base.Client.WithTimeout(2 * base.Beat())}
	if err := s.listen(ctx, subscribe); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Ask implements fenced.Store. It only renews the place, unless there is reason
// to think that the claim is first or has no place.
func (s *Server) Ask(ctx context.Context, claim fenced.Claim) (fenced.Answer, error) {
	w := s.waiter(claim.ID)
	if !w.due.Swap(false) {
		if r, err := s.run(ctx, s.Client, "renew", claim); err != nil || r.result != 0 {
			return fenced.Answer{Wait: r.left}, err
		}
	}
	asked := time.Now()
	r, err := s.run(ctx, s.Client, "enter", claim)
	// An enter that is still on its way may put the claim first, and only its own
	// reply would say so. A grant may turn out too old to use.
	if w.polls = w.polls || err != nil; w.polls || r.result != 0 {
		w.due.Store(true)
	}
	return fenced.Answer{Grant: fenced.Grant{Token: r.result, Asked: asked}, Wait: r.left}, err
}

// Renew implements fenced.Store. After a beat it asks on a second connection as
// well, so that neither a late reply nor a silent connection costs the hold.
func (s *Server) Renew(ctx context.Context, claim fenced.Claim) (bool, error) {
	type outcome struct {
		reply
		err error
	}
	outcomes := make(chan *outcome, 2)
	for _, limit := range []time.Duration{s.Beat(), s.Lease} {
		s.Go(func() {
			r, err := s.run(ctx, s.renewals, "renew", claim)
			outcomes <- &outcome{r, err}
		})
		o, err := session.Receive(ctx, s.Session, outcomes, limit)
		if err != nil {
			return false, err
		}
		if o != nil {
			return o.result != 0, o.err
		}
	}
	return false, context.DeadlineExceeded
}

// Leave implements fenced.Store.
func (s *Server) Leave(ctx context.Context, claim fenced.Claim) (bool, error) {
	return s.Do(ctx, "leave", claim)
}

// Do runs one of the script's operations, and returns its yes or no.
func (s *Server) Do(ctx context.Context, operation string, claim fenced.Claim) (bool, error) {
	r, err := s.run(ctx, s.Client, operation, claim)
	return r.result != 0, err
}

// Place is the claim's name in the line.
func (s *Server) Place(claim fenced.Claim) string { return s.id + "." + claim.ID }

// reply is an operation's result, and the time until the first place expires.
type reply struct {
	result uint64
	left   time.Duration
}

func (s *Server) run(ctx context.Context, via *goredis.Client, operation string, claim fenced.Claim) (reply, error) {
	place := s.Place(claim)
	var memory time.Duration // of the tombstone, which turns away an enter that comes after the leave
	if claim.Unanswered {
		memory = s.Memory()
	}
	keys := []string{
		s.Name("lock", claim.Key), s.Name("expiries", claim.Key), s.Name("token", claim.Key), s.Name("left", place),
	}
	numbers, err := s.script.Run(ctx, via, keys,
		operation, place, s.Lease.Milliseconds(), s.channel(""), memory.Milliseconds()).Int64Slice()
	if err != nil {
		return reply{}, err
	}
	if len(numbers) != 2 {
		return reply{}, fmt.Errorf("%s returned %v, not two numbers", operation, numbers)
	}
	// A place is swept in the millisecond after its last.
	return reply{uint64(numbers[0]), time.Duration(numbers[1]+1) * time.Millisecond}, nil
}

func (s *Server) channel(client string) string { return s.Name("client", client) }
