package link

import (
	"sync"
	"time"
)

// Traffic counts the messages delivered, and describes the latest.
type Traffic struct {
	Messages  int64
	Route     int
	Direction Direction
}

// Sample is what a link has carried since the sample before.
type Sample struct {
	// Requests and Replies count the messages delivered.
	Requests, Replies int64
	// Slowest is the longest that a connection went unanswered after a request,
	// or that the link kept anything back. It includes waits that still go on.
	Slowest time.Duration
	// Broken is when a connection was first refused, or ended by anyone but the
	// side that dialled. It is zero if none was.
	Broken time.Time
}

// meter counts for all connections of a link.
type meter struct {
	mu      sync.Mutex
	traffic Traffic
	stirred time.Time // when a message was last delivered or kept back
	asked   bool      // that message was a request, and has reached its server
	sample  Sample
	waits   map[wait]time.Time // those under way, and when they began
}

// wait is a connection's wait for a reply, or for the link to let one direction through.
type wait struct {
	on     *connection
	keptIn Direction // 0 for a reply
}

// Traffic is what the link has carried so far.
func (l *Link) Traffic() Traffic {
	l.meter.mu.Lock()
	defer l.meter.mu.Unlock()
	return l.meter.traffic
}

// Stirred says when a message was last delivered or kept back, and whether that
// was a request which a server now has.
func (l *Link) Stirred() (at time.Time, asked bool) {
	l.meter.mu.Lock()
	defer l.meter.mu.Unlock()
	return l.meter.stirred, l.meter.asked
}

// TakeSample returns the sample in hand, and begins the next.
func (l *Link) TakeSample() Sample {
	m := &l.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	sample := m.sample
	m.sample = Sample{}
	for _, since := range m.waits {
		sample.Slowest = max(sample.Slowest, time.Since(since))
	}
	return sample
}

func (m *meter) count(route int, direction Direction) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.traffic = Traffic{m.traffic.Messages + 1, route, direction}
	m.stirred, m.asked = time.Now(), direction == Requests
	if direction == Requests {
		m.sample.Requests++
	} else {
		m.sample.Replies++
	}
}

// begin starts a wait, unless it is under way.
func (m *meter) begin(w wait) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, waiting := m.waits[w]; !waiting {
		m.waits[w] = time.Now()
	}
	if w.keptIn != 0 {
		m.stirred, m.asked = time.Now(), false
	}
}

// end ends a wait, if it is under way.
func (m *meter) end(w wait) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if since, waiting := m.waits[w]; waiting {
		m.sample.Slowest = max(m.sample.Slowest, time.Since(since))
		delete(m.waits, w)
	}
}

func (m *meter) broke() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sample.Broken.IsZero() {
		m.sample.Broken = time.Now()
	}
}

// keepBack waits until the channel is closed or the connection ends.
func (c *connection) keepBack(direction Direction, until <-chan struct{}) {
	c.link.meter.begin(wait{c, direction})
	defer c.link.meter.end(wait{c, direction})
	select {
	case <-until:
	case <-c.ctx.Done():
	}
}
