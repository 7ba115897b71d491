package session

import (
	"sync"
	"time"
)

// lease works out, on this machine's clock, until when the leader cannot have
// expired the session.
//
// The leader expires a session one timeout after it last heard of it. A reply
// from a follower does not show that it heard: the follower may be cut off. Nor
// does a committed write by itself, since followers report the sessions they
// have seen apart from the writes, every half tick. But a write that commits
// shows that the follower and a leader with a quorum were in touch when it was
// sent. So it vouches for each request that had been answered one reporting
// period earlier.
type lease struct {
	mu       sync.Mutex
	timeout  time.Duration
	contacts []contact     // oldest first; no write has vouched for them yet
	vouched  time.Time     // the leader has heard of the session since then
	quickest time.Duration // of all round trips
}

// contact is a request that a server has answered.
type contact struct {
	sent time.Time
	// reported is when the leader knew of it, if the server was in touch.
	reported time.Time
}

// These are divisors of the session timeout.
const (
	// reportingShare bounds half a tick: a session lasts at least two ticks.
	reportingShare = 4
	// marginShare is left for late timers, and for the holder to stop.
	marginShare = 10
	// spacingShare thins out the contacts of a busy session.
	spacingShare = 32
	// idleShare is the longest silence. The library hangs up when it has heard
	// nothing for twice that.
	idleShare = 3
	// slowShare is the round trip from which a link counts as slow.
	slowShare = 16
)

// connected notes a handshake, which the leader answers itself, and the timeout
// that it granted.
func (l *lease) connected(sent, answered time.Time, timeout time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if timeout < l.timeout {
		l.vouched = time.Time{} // it was counted in the longer timeout
	}
	if l.timeout == 0 {
		l.quickest = answered.Sub(sent)
	}
	l.timeout = timeout
	l.contacts = append(l.contacts[:0], contact{sent, answered})
}

// answered notes any other request, pings included.
func (l *lease) answered(sent, answered time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.quickest = min(l.quickest, answered.Sub(sent))
	if n := len(l.contacts); n > 0 && sent.Sub(l.contacts[n-1].sent) < l.timeout/spacingShare {
		return
	}
	for len(l.contacts) > 0 && answered.Sub(l.contacts[0].sent) > l.timeout {
		l.contacts = l.contacts[1:]
	}
	l.contacts = append(l.contacts, contact{sent, answered.Add(l.timeout / reportingShare)})
}

// committed notes that a write, sent no earlier than that, has succeeded.
func (l *lease) committed(sent time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.contacts) > 0 && !l.contacts[0].reported.After(sent) {
		l.vouched, l.contacts = l.contacts[0].sent, l.contacts[1:]
	}
}

// Expiry is when a holder must stop, unless a Write succeeds before then.
func (l *lease) Expiry() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.vouched.Add(l.timeout - l.timeout/marginShare)
}

// Timeout is the session timeout that the servers granted, or 0 until they have.
func (l *lease) Timeout() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.timeout
}

// RoundTrip is the least time in which the servers have answered.
func (l *lease) RoundTrip() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.quickest
}

// silence is how long a connection may be idle before it pings. On a slow link the
// round trips use up the lease, so writes need more recent contacts to vouch for.
func (l *lease) silence() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.quickest > l.timeout/slowShare {
		return l.timeout / spacingShare
	}
	return l.timeout / idleShare
}
