package session

import (
	"bufio"
	"cmp"
	"math/rand/v2"
	"net"
	"sync"
	"time"
)

// dialer chooses servers and connects to them in place of the library's own
// zk.HostProvider and zk.Dialer, which sleep for a second after each round of
// servers and wait for seven timeouts on a silent one. It stops for good when
// the session ends, so the library cannot open another behind our back.
type dialer struct {
	session *Session

	// Only the library's connecting goroutine uses these.
	servers   []string
	dials     int
	lastRound time.Time
	downSince time.Time   // zero while connected
	handshake *time.Timer // closes a connection that is accepted and never answered

	lastZxid int64 // passes from one wire to the next, which never run together

	mu      sync.Mutex
	current net.Conn
	wire    *wire // over current
	failure error
}

// shortestPause keeps rounds of refused connections from spinning.
const shortestPause = 20 * time.Millisecond

func (d *dialer) Init(servers []string) error { d.servers = servers; return nil }
func (d *dialer) Len() int                    { return len(d.servers) }

func (d *dialer) Connected() {
	d.handshake.Stop()
	d.downSince = time.Time{}
}

// Next reports the end of a round only when the session has ended, since that is
// where the library looks whether it has been closed.
func (d *dialer) Next() (server string, endOfRound bool) {
	d.dials++
	return d.servers[d.dials%len(d.servers)], d.session.Err() != nil
}

// dial grows more patient as an outage goes on, so that thousands of clients do
// not swamp servers that are coming back.
func (d *dialer) dial(network, address string, _ time.Duration) (net.Conn, error) {
	s := d.session
	if d.downSince.IsZero() {
		d.downSince = time.Now()
	}
	outage := time.Since(d.downSince)
	timeout := cmp.Or(s.Timeout(), max(s.Lease, time.Second))
	if d.dials%len(d.servers) == 0 {
		pause := max(shortestPause, min(outage/4, timeout/4, time.Second))
		select {
		case <-time.After(pause/2 + rand.N(pause/2) - time.Since(d.lastRound)):
		case <-s.life.Done():
		}
		d.lastRound = time.Now()
	}

	deadline := time.Now().Add(min(max(timeout/3, outage/2), timeout))
	raw, err := (&net.Dialer{Deadline: deadline}).DialContext(s.life, network, address)
	if err != nil {
		d.failed(err)
		return nil, err
	}
	d.handshake = time.AfterFunc(time.Until(deadline), func() { _ = raw.Close() })
	conn := s.secure(raw, address)
	w := &wire{Conn: conn, dialer: d, replies: bufio.NewReaderSize(conn, firstReplyBuffer)}
	if s.Timeout() > 0 {
		w.lapsesAt = d.downSince.Add(s.Timeout())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.current, d.wire = raw, w
	return w, nil
}

// hangUp breaks the current connection.
func (d *dialer) hangUp() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current != nil {
		_ = d.current.Close() // it may be closed already
	}
}

func (d *dialer) failed(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.session.Err() == nil {
		d.failure = err
	}
}

func (d *dialer) lastFailure() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failure
}
