package checker

import (
	"fmt"

	"lockbench/history"
	"lockbench/history/track"
)

// delay is a finding that a worker was kept waiting beyond a limit. Each excuse
// lengthens the limit by what its cause can account for.
type delay struct {
	// wait is a copy, as it was at the time to.
	wait            track.Wait
	from, to, limit int64
	// unserved says that no grant came in the end.
	unserved bool
	// unseenHolder says that a log may have begun during another worker's hold.
	unseenHolder bool
	// A delay may be handed over while it lasts, so that a trial can stop early,
	// and again when it is over. Those findings share their counted.
	lasting bool
	counted *bool
	tell    func() story
}

// delay hands a finding to the excuses.
func (t *tally) delay(d delay) {
	if t.hasRoom(1) {
		t.excuses.later(1, func() { t.excuses.decideDelay(t, &d) })
	}
}

func (x *excuses) decideDelay(t *tally, d *delay) {
	if d.counted != nil && *d.counted {
		return
	}
	excess := d.to - d.from - d.limit
	all, longest := x.allowance(d)
	var doubt string
	switch {
	case excess <= longest && !d.unserved:
		return
	case excess <= longest:
		doubt = "and it was never granted again, though a stall, a crash or an election explains the wait so far"
	case excess <= all:
		doubt = "which only a chain of stalls, crashes or elections explains"
	case d.unseenHolder:
		doubt = "unless the log began during another worker's hold"
	default:
		doubt = x.setup.excuse(d)
	}
	if doubt == "" {
		if t.violation(d.tell); d.counted != nil {
			*d.counted = true
		}
	} else if !d.lasting {
		t.doubt(func() string { return fmt.Sprintf("%s, %s", d.tell().summary, doubt) })
	}
}

// allowance returns the time that the disturbances during a delay account for, and
// the most that any one does. A stall excuses its own length. An election excuses a
// lease, and so does the crash of a worker that held the key or was ahead in line.
func (x *excuses) allowance(d *delay) (all, longest int64) {
	all, longest = x.Stalled(d.from, d.to)
	for range x.During(history.Election, d.from, d.to) {
		all, longest = all+x.lease, max(longest, x.lease)
	}
	for crash := range x.During(history.Crash, d.from, d.to) {
		if place, involved := crash.Places[d.wait.Key]; involved && place <= d.wait.Place.Time+x.leastLead() {
			all, longest = all+x.lease, max(longest, x.lease)
		}
	}
	return all, longest
}
