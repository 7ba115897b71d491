package zookeeper

import (
	"context"
	"math/bits"
	"time"
)

// This file is for speed alone. Waiters far back in the queue have time to spare,
// so they make their requests together, which costs the servers far less and
// leaves most handoffs undisturbed.

// These are divisors of the session timeout.
const (
	// lowShare is how much lease is left when a waiter sees to renewing it. It
	// leaves time for the write before the locker would insist on one of its own.
	lowShare = 7
	// beatShare bounds how long a waiter puts a request off.
	beatShare = 32
)

const (
	// quickestHandoff is less than any ensemble takes to commit a write.
	quickestHandoff = 200 * time.Microsecond
	// platoon is how many waiters renew together, a power of two.
	platoon = 64
)

// untilBeat is the time to the last multiple of the beat that comes within d.
// Clients whose clocks agree arrive at the same instant.
func untilBeat(d, beat time.Duration) time.Duration {
	return time.Until(time.Now().Add(d).Truncate(beat))
}

// dawdle puts off the watch on the node ahead, for less time than those who were
// ahead at the join can need. Beats are powers of two, so that different ones meet.
func (b *baton) dawdle(ctx context.Context) {
	spare := min(time.Duration(b.depth)*quickestHandoff, b.Timeout()/beatShare)
	if spare < time.Millisecond {
		return
	}
	beat := time.Duration(1) << (bits.Len64(uint64(spare)) - 1)
	select {
	case <-time.After(untilBeat(beat, beat)):
	case <-ctx.Done():
	}
}

// renewNearTurn keeps a long wait from ending with a stale lease, whose renewal
// would hold up the whole queue. Once the lease is low, it waits for a node some
// way ahead to go, and renews then. The locker checks the lease in any case.
func (b *baton) renewNearTurn(ctx context.Context, number int) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	timeout := b.Timeout()
	timer := time.AfterFunc(untilBeat(time.Until(b.Expiry())-timeout/lowShare, timeout/beatShare), func() {
		defer close(done)
		if milestone := (number - platoon/2) &^ (platoon - 1); number-milestone <= b.depth {
			if _, _, err := b.AwaitChange(ctx, b.Path(handoffName(milestone))); err != nil {
				return
			}
		}
		_ = b.Confirm() // Wait or the locker will meet the same error
	})
	return func() {
		if cancel(); !timer.Stop() {
			<-done
		}
	}
}
