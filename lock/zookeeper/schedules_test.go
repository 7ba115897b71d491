package zookeeper_test

import (
	"fmt"
	"time"

	"lockbench/cluster"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
)

// A schedule puts a lock through one fault. The stage's referee judges it.
type schedule func(*stage)

func noFault(s *stage) {
	s.contend(4, time.Millisecond, func(round int) bool { return round < 20 })
}

// enqueue starts an acquire, and returns when two of its requests have been
// answered or the trap, if any, has sprung.
func (s *stage) enqueue(l lock.Locker, through *cluster.Client, sprung <-chan struct{}) *request {
	before := through.Traffic().Messages
	r := s.ask(l)
	testbed.Eventually(s, "the client has queued", func() bool {
		return through.Traffic().Messages >= before+4 || closed(sprung) || closed(r.done)
	})
	return r
}

// trapped breaks the connection at one message of a contended cycle, or holds
// that message until the client has long since moved on.
func trapped(direction link.Direction, nth int, action link.Action) schedule {
	return func(s *stage) {
		lease := longLease
		if action == link.Hold {
			lease = shortLease
		}
		victim, through := s.victim(lease)
		other := s.client()
		first := s.take(other)
		trap := through.Trap(direction, nth, action)
		waiting := s.enqueue(victim, through, trap.Sprung())
		s.release(first)
		s.release(s.await(waiting))
		s.cycle(other)
		trap.Clear()
		s.cycle(victim, other, victim)
	}
}

// lostDelete breaks the connection at the request or the reply of a release.
func lostDelete(direction link.Direction) schedule {
	return func(s *stage) {
		victim, through := s.victim(longLease)
		hold := s.take(victim)
		trap := through.Trap(direction, 1, link.Break)
		s.release(hold)
		<-trap.Sprung()
		s.cycle(s.client(), victim)
	}
}

// cancelled gives an acquire up while one of its replies is held.
func cancelled(nth int) schedule {
	return func(s *stage) {
		victim, through := s.victim(longLease)
		other := s.client()
		first := s.take(other)
		trap := through.Trap(link.Replies, nth, link.Hold)
		waiting := s.enqueue(victim, through, trap.Sprung())
		s.release(first)
		select {
		case <-trap.Sprung():
		case <-waiting.done:
		}
		waiting.cancel()
		<-waiting.done
		trap.Clear()
		s.release(waiting.hold)
		s.cycle(other, victim)
	}
}

// cutHolder lets a holder's session expire, and has it release late, while
// another client holds and a third waits.
func cutHolder(s *stage) {
	victim, through := s.victim(shortLease)
	third, thirdLink := s.victim(longLease)
	stale := s.take(victim)
	cut := through.Cut(link.Both)
	next := s.take(s.client())
	waiting := s.enqueue(third, thirdLink, nil)
	cut.Heal()
	s.release(stale)
	time.Sleep(glance)
	s.release(next)
	s.release(s.await(waiting))
	s.cycle(victim)
}

// cutWaiter lets a waiter's session expire, and heals it while the key is held.
func cutWaiter(s *stage) {
	victim, through := s.victim(shortLease)
	other := s.client()
	first := s.take(other)
	waiting := s.enqueue(victim, through, nil)
	cut := through.Cut(link.Both)
	time.Sleep(2 * shortLease)
	cut.Heal()
	time.Sleep(shortLease)
	s.stillWaits(waiting)
	s.release(first)
	s.release(s.await(waiting))
	s.cycle(other, victim)
}

func allSchedules() map[string]schedule {
	all := map[string]schedule{"no fault": noFault, "cut holder": cutHolder, "cut waiter": cutWaiter}
	for name, direction := range map[string]link.Direction{"request": link.Requests, "reply": link.Replies} {
		all["lost delete "+name] = lostDelete(direction)
		for nth := 1; nth <= 5; nth++ {
			all[fmt.Sprint("lost ", name, " ", nth)] = trapped(direction, nth, link.Break)
			all[fmt.Sprint("late ", name, " ", nth)] = trapped(direction, nth, link.Hold)
		}
	}
	for nth := 1; nth <= 5; nth++ {
		all[fmt.Sprint("cancel at reply ", nth)] = cancelled(nth)
	}
	return all
}
