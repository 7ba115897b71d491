package zookeeper_test

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/session"
)

// features are what every correct recipe offers besides surviving faults.
var features = map[string]schedule{
	"keys are apart":           keysAreApart,
	"long hold is kept":        longHoldIsKept,
	"cut holder is warned":     func(s *stage) { s.rig().WithLease(2 * shortLease).WarnsCutHolder() },
	"close ends holds first":   closeEndsHoldsFirst,
	"shared by goroutines":     sharedByGoroutines,
	"silent handshake":         silentHandshake,
	"lease is the granted one": leaseIsTheGrantedOne,
	"chroot and password":      chrootAndPassword,
	"link too slow":            linkTooSlow,
	"tls":                      overTLS,
}

func keysAreApart(s *stage) {
	clients := []lock.Locker{s.client(), s.client()}
	ctx, cancel := context.WithTimeout(s.Context(), s.patience)
	defer cancel()
	longest := strings.Repeat("\x00", session.MaxKey)
	for i, key := range []string{"a", "a/b", "a%2Fb", "A", "", "%", ".", "..", "/", "a b", "a+b", "é\n\xff", longest} {
		hold, err := clients[i%2].Acquire(ctx, key)
		s.must(err)
		defer func() { s.must(hold.Release(ctx)) }()
	}
	if _, err := clients[0].Acquire(ctx, longest+"x"); err == nil {
		s.Error("a key past the limit was taken")
	}
}

func longHoldIsKept(s *stage) {
	const lease = 4 * time.Second
	witness := s.rig().Witness(lease / 16)
	victim, through := s.victim(lease)
	hold := s.take(victim)
	through.Trap(link.Replies, 1, link.Break)
	witness.Keeps(s, hold.Lost(), lease+time.Second)
}

func closeEndsHoldsFirst(s *stage) {
	holder := s.client()
	waiter, waiterLink := s.victim(longLease)
	next, nextLink := s.victim(longLease)
	hold := s.take(holder)
	abandoned, waiting := s.enqueue(waiter, waiterLink, nil), s.enqueue(next, nextLink, nil)
	s.must(waiter.Close())
	if <-abandoned.done; abandoned.err == nil {
		s.Error("a closed client was granted the key")
	}
	s.must(holder.Close())
	s.await(waiting)
	s.release(hold)
	if _, err := holder.Acquire(s.Context(), key); err == nil {
		s.Error("a closed client took the key")
	}
}

func sharedByGoroutines(s *stage) {
	shared := s.client()
	s.factory = func(context.Context, lock.Config) (lock.Locker, error) { return shared, nil }
	noFault(s)
}

// silentHandshake allows less time than the client library alone would take.
func silentHandshake(s *stage) {
	through := testbed.Connect(s, s.ensemble)
	trap := through.Trap(link.Requests, 1, link.Hold)
	s.cycle(s.open(through.Endpoints, 10*time.Second))
	<-trap.Sprung()
}

// leaseIsTheGrantedOne asks for less than the servers allow. A lease counted from
// that would be over before any grant.
func leaseIsTheGrantedOne(s *stage) {
	witness := s.rig().Witness(glance / 3)
	l, err := s.tryOpen(s.config.Endpoints, time.Millisecond)
	witness.Must(s, err) // a busy server is too slow for so short a lease
	s.cycle(l)
}

const slowLease = 5 * time.Second

// slowLink has a distant client wait until only pings speak for its session.
func slowLink(s *stage, witness *recipetest.Witness, wait time.Duration) {
	const lease = slowLease
	through := testbed.Connect(s, s.ensemble)
	through.AddDelay(lease / 7 / 2)
	first := s.take(s.client())
	distant, err := s.tryOpen(through.Endpoints, lease)
	witness.Must(s, err) // slow answers on top of the delay make the link too slow
	waiting := s.ask(distant)
	time.Sleep(wait)
	s.release(first)
	hold := s.await(waiting)
	s.must(s.verdict())
	witness.Keeps(s, hold.Lost(), lease/2)
}

func linkTooSlow(s *stage) {
	through := testbed.Connect(s, s.ensemble)
	through.AddDelay(shortLease / 3 / 2)
	_, err := s.tryOpen(through.Endpoints, shortLease)
	if err == nil || !strings.Contains(err.Error(), "the lease of 1.5s must last 6 of them") {
		s.Errorf("with three round trips to the lease, opening gave %v", err)
	}
}

func chrootAndPassword(s *stage) {
	outsider, chroot := s.outsider(), "/"+s.config.Prefix+"_chroot"
	s.config.Database, s.config.Username, s.config.Password = chroot, "ann", "secret"
	if _, err := s.client().Acquire(s.Context(), key); err == nil || !strings.Contains(err.Error(), "chroot") {
		s.Errorf("without the chroot: %v", err)
	}
	_, err := outsider.Create(chroot, nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
	s.must(err)
	trapped(link.Replies, 1, link.Break)(s) // the login must outlast the connection
	_, err = outsider.Sync(chroot)
	s.must(err)
	if _, _, err := outsider.Children(chroot + "/" + s.config.Prefix); !errors.Is(err, zk.ErrNoAuth) {
		s.Errorf("an outsider's listing: %v", err)
	}
	s.config.Password = "wrong"
	if _, err := s.client().Acquire(s.Context(), key); !errors.Is(err, zk.ErrNoAuth) {
		s.Errorf("with the wrong password: %v", err)
	}
}

func overTLS(s *stage) {
	s.config = s.rig().BehindTLS().Config
	s.cycle(s.client())

	s.config.TLS.ServerName = "another.name"
	ctx, cancel := context.WithTimeout(s.Context(), shortLease)
	defer cancel()
	if l, err := s.factory(ctx, s.config); err == nil {
		s.Error("a server with the wrong name was trusted", l.Close())
	}
}
