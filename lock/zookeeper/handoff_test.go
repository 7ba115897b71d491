package zookeeper_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
	"lockbench/lock/zookeeper"
)

// handoffHazards are the ways in which an event could be taken for a grant that it
// is not. The shared schedules cover a replaced session ("cut waiter", "frozen as
// it is woken"), a lost create reply, and running out of numbers.
var handoffHazards = map[string]schedule{
	"write from outside":        writeFromOutside,
	"waiter gives up":           waiterGivesUp,
	"directory made again":      directoryMadeAgain,
	"other recipes on the path": otherRecipesOnThePath,
	"lost request of a relay":   brokenRelay(link.Requests),
	"lost reply of a relay":     brokenRelay(link.Replies),
	"handoff is one event":      handoffIsOneEvent,
	"long queue renews late":    longQueueRenewsLate,
}

// line has one client hold the key and two wait, and lists their nodes in order.
func (s *stage) line(outsider *zk.Conn) (hold lock.Hold, second, third *request, nodes []string) {
	middle, middleLink := s.victim(longLease)
	last, lastLink := s.victim(longLease)
	hold = s.take(s.client())
	second, third = s.enqueue(middle, middleLink, nil), s.enqueue(last, lastLink, nil)
	nodes = s.awaitNodes(outsider, 3)
	slices.Sort(nodes)
	return hold, second, third, nodes
}

func writeFromOutside(s *stage) {
	outsider := s.outsider()
	hold, second, third, nodes := s.line(outsider)
	for _, name := range nodes {
		if _, err := outsider.Set(s.dir()+"/"+name, []byte("x"), -1); !errors.Is(err, zk.ErrNoAuth) {
			s.Errorf("a write to %s: %v", name, err)
		}
	}
	time.Sleep(glance)
	s.release(hold)
	s.release(s.await(second))
	s.await(third)
}

func waiterGivesUp(s *stage) {
	outsider := s.outsider()
	hold, second, third, _ := s.line(outsider)
	second.cancel()
	s.awaitNodes(outsider, 2)
	time.Sleep(glance)
	s.release(hold)
	s.await(third)
}

// directoryMadeAgain removes everything under a holder and a waiter whose links are
// cut, and gives their nodes' names to others before they hear of it.
func directoryMadeAgain(s *stage) {
	outsider := s.outsider()
	holder, holderLink := s.victim(longLease)
	waiter, waiterLink := s.victim(longLease)
	s.awaitNodes(outsider, 0)
	s.must(outsider.Delete(s.dir(), -1))
	stale, err := holder.Acquire(s.Context(), key) // not refereed: its node is stolen
	s.must(err)
	waiting := s.enqueue(waiter, waiterLink, nil)
	cuts := []*link.Cut{holderLink.Cut(link.Both), waiterLink.Cut(link.Both)}
	old := s.awaitNodes(outsider, 2)
	for _, name := range old {
		s.must(outsider.Delete(s.dir()+"/"+name, -1))
	}
	s.must(outsider.Delete(s.dir(), -1))

	hold, next := s.take(s.client()), s.ask(s.client())
	if names := s.awaitNodes(outsider, 2); !slices.Contains(names, old[0]) || !slices.Contains(names, old[1]) {
		s.Fatalf("%v are not the names %v", names, old)
	}
	for _, cut := range cuts {
		cut.Heal()
	}
	s.must(stale.Release(s.Context()))
	s.awaitNodes(outsider, 3)
	time.Sleep(glance)
	s.release(hold)
	s.release(s.await(next))
	s.await(waiting)
}

// untokened drops the token, since those of different recipes do not compare.
type untokened struct{ lock.Locker }

type untokenedHold struct{ lock.Hold }

func (untokenedHold) Token() uint64 { return 0 }

func (l untokened) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	hold, err := l.Locker.Acquire(ctx, key)
	return untokenedHold{hold}, err
}

func otherRecipesOnThePath(s *stage) {
	// Anyone may write to another recipe's node, so that must grant nothing.
	outsider := s.outsider()
	waiter, through := s.victim(longLease)
	s.factory = zookeeper.NewLibrary
	hold := s.take(s.client())
	waiting := s.enqueue(waiter, through, nil)
	foreign := slices.Min(s.awaitNodes(outsider, 2))
	for range 3 {
		_, err := outsider.Set(s.dir()+"/"+foreign, nil, -1)
		s.must(err)
		time.Sleep(glance / 3)
	}
	s.release(hold)
	s.release(s.await(waiting))

	factories, opened := []lock.Factory{zookeeper.NewHandoff, zookeeper.NewHandoff, zookeeper.New, zookeeper.NewLibrary}, 0
	s.factory = func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		opened++
		l, err := factories[opened%len(factories)](ctx, config)
		return untokened{l}, err
	}
	noFault(s)
}

// brokenRelay breaks the one write that both releases and joins.
func brokenRelay(direction link.Direction) schedule {
	return func(s *stage) {
		victim, through := s.victim(longLease)
		other, otherLink := s.victim(longLease)
		hold := s.take(victim)
		waiting, again := s.enqueue(other, otherLink, nil), s.ask(victim)
		time.Sleep(glance) // the second call sends nothing that could be waited for
		trap := through.Trap(direction, 1, link.Break)
		s.release(hold)
		<-trap.Sprung()
		s.release(s.await(waiting))
		s.release(s.await(again))
		s.cycle(other, victim)
	}
}

// handoffIsOneEvent has a waiter granted while it can send nothing.
func handoffIsOneEvent(s *stage) {
	waiter, through := s.victim(longLease)
	hold := s.take(s.client())
	waiting := s.enqueue(waiter, through, nil)
	defer through.Cut(link.Requests).Heal()
	s.release(hold)
	s.await(waiting)
}

// longQueueRenewsLate counts the waiters' writes by the version of the directory.
// Those near the front renew once. The rest watch the holder's node for the time to
// do so, and must not take its handover for their grant.
func longQueueRenewsLate(s *stage) {
	const lease, waiters, nearFront = 4 * shortLease, 70, 31
	outsider := s.outsider()
	version := func() int32 {
		_, stat, err := outsider.Get(s.dir())
		s.must(err)
		return stat.Version
	}
	hold := s.take(s.client())
	var served sync.WaitGroup
	for range waiters {
		waiting := s.ask(s.open(s.config.Endpoints, lease))
		served.Go(func() { s.release(s.await(waiting)) })
	}
	s.awaitNodes(outsider, 1+waiters)
	testbed.Eventually(s, "the front renews", func() bool { return version() >= 1+waiters+nearFront })
	time.Sleep(lease)
	if renewals := version() - (1 + waiters); renewals != nearFront {
		s.Errorf("%d renewals, want %d", renewals, nearFront)
	}
	s.release(hold)
	served.Wait()
}
