package results

import "lockbench/history"

// counters adds up how far the servers' counters rose between readings.
type counters struct {
	last         *history.Reading
	lastAt       int64
	grantsAtLast int64
	calm, all    loads
}

type loads struct{ wakeups, requests, bytes load }

// load is the rise of one counter, and the grants between the same readings.
type load struct {
	rise   uint64
	grants int64
}

func (m *meter) read(e *history.Event) {
	if e.Detail == nil || e.Detail.Counters == nil {
		return
	}
	c, reading := &m.counters, *e.Detail.Counters
	// The readings at the ends of the window fall just inside or just outside
	// it, so an interval belongs to the window if its middle does.
	middle := c.lastAt + (m.Now.Time-c.lastAt)/2
	if c.last != nil && c.last.Series == reading.Series && middle >= m.from && middle <= m.until {
		c.all.add(c.last, &reading, m.grants-c.grantsAtLast)
		if m.calmSince(c.lastAt) {
			c.calm.add(c.last, &reading, m.grants-c.grantsAtLast)
		}
	}
	c.last, c.lastAt, c.grantsAtLast = &reading, m.Now.Time, m.grants
}

func (l *loads) add(before, after *history.Reading, grants int64) {
	l.wakeups.add(before.Wakeups, after.Wakeups, grants)
	l.requests.add(before.Requests, after.Requests, grants)
	l.bytes.add(before.Bytes, after.Bytes, grants)
}

func (l *load) add(before, after *uint64, grants int64) {
	// A total that fell was reset, whatever its series says.
	if before != nil && after != nil && *after >= *before {
		l.rise += *after - *before
		l.grants += grants
	}
}

// perHandoff divides the first of the loads that saw a grant.
func perHandoff(choices ...load) *float64 {
	for _, l := range choices {
		if l.grants > 0 {
			return new(float64(l.rise) / float64(l.grants))
		}
	}
	return nil
}
