package zookeeper

import "time"

// These are divisors of the session timeout.
const (
	// lowShare is how much lease is left when a waiter renews it. It leaves time
	// for the write before the locker would insist on one of its own.
	lowShare = 7
	// leadShare is how long before its expected turn a waiter renews. Any renewal
	// lasts longer than that.
	leadShare = 6
	// beatShare spaces the instants at which waiters renew. Clients whose clocks
	// agree then write together, and share the servers' trips to the disk.
	beatShare = 32
)

// earlyRenewals bounds the writes of one wait, however long it is.
const earlyRenewals = 2

// renewWhileWaiting keeps a long wait from ending with a stale lease, whose renewal
// would hold up the whole queue. It expects the wait to be as long as the client's
// last. This is for speed alone: the locker checks the lease in any case.
func (b *baton) renewWhileWaiting() (stop func()) {
	start, timeout := time.Now(), b.Timeout()
	nearTurn := start.Add(time.Duration(b.client.lastWait.Load()) - timeout/leadShare)
	untilDue := func() time.Duration {
		wait := max(time.Until(b.Expiry())-timeout/lowShare, time.Until(nearTurn))
		return time.Until(time.Now().Add(wait).Truncate(timeout / beatShare))
	}
	stopped, done := make(chan struct{}), make(chan struct{})
	timer := time.AfterFunc(untilDue(), func() {
		defer close(done)
		for left := earlyRenewals; b.Confirm() == nil && left > 1; left-- {
			select {
			case <-time.After(untilDue()):
			case <-stopped:
				return
			}
		}
	})
	return func() {
		b.client.lastWait.Store(int64(time.Since(start)))
		if !timer.Stop() {
			close(stopped)
			<-done
		}
	}
}
