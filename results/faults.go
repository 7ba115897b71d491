package results

import (
	"slices"
	"strings"
	"time"

	"lockbench/history"
	"lockbench/history/track"
)

// Phases are the parts of a worker's cycle, in order.
var Phases = []history.Phase{history.Waiting, history.Granting, history.Holding, history.Releasing}

// Fault is one fault that was applied.
type Fault struct {
	history.FaultDetail
	StartNS int64 `json:"start_ns"`
	EndNS   int64 `json:"end_ns"`
	// Confirmed says that its effect was seen.
	Confirmed bool `json:"confirmed"`
	// RecoveryNS runs from its end to the next grant. It is 0 if a worker that
	// was granted the lock during the fault held it then, and nil if no grant came.
	RecoveryNS *int64 `json:"recovery_ns,omitempty"`
	// OutageNS is the longest time with no grant from its start until that grant.
	OutageNS *int64 `json:"outage_ns,omitempty"`
	// Error says why it was not confirmed.
	Error string `json:"error,omitempty"`

	// gaps has each time with no grant in that stretch, from noticeableGap up. It is not stored.
	gaps []int64
}

// noticeableGap is far longer than a handoff.
const noticeableGap = int64(250 * time.Millisecond)

// Label is the fault's kind and target, such as "pause zk2".
func (f *Fault) Label() string {
	if f.Target == "" {
		return f.Kind
	}
	return f.Kind + " " + f.Target
}

// faultLog lists the faults as they begin.
type faultLog struct {
	list []*Fault
	// inForce has those that have not ended. The grants after them are awaited by
	// those and by the recovering ones.
	inForce    []*loggedFault
	recovering []*loggedFault
	grantedAt  int64
}

type loggedFault struct {
	*Fault
	cause *track.Disturbance
	// gap is the longest time with no grant since it began.
	gap int64
}

func (f *loggedFault) noGrant(from, until int64) {
	gap := until - max(from, f.StartNS)
	if f.gap = max(f.gap, gap); gap >= noticeableGap {
		f.gaps = append(f.gaps, gap)
	}
}

func (l *faultLog) begin(d *track.Disturbance) {
	f := &Fault{FaultDetail: d.Fault, StartNS: d.Start}
	l.list, l.inForce = append(l.list, f), append(l.inForce, &loggedFault{Fault: f, cause: d})
}

// end takes whether a worker that was granted the lock during the fault holds it.
func (l *faultLog) end(d *track.Disturbance, held bool) {
	at := slices.IndexFunc(l.inForce, func(f *loggedFault) bool { return f.cause == d })
	f := l.inForce[at]
	l.inForce = slices.Delete(l.inForce, at, at+1)
	f.FaultDetail, f.EndNS, f.Confirmed, f.Error = d.Fault, d.End, d.Confirmed, d.Error
	if held {
		f.RecoveryNS, f.OutageNS = new(int64(0)), &f.gap
	} else {
		l.recovering = append(l.recovering, f)
	}
}

func (l *faultLog) granted(now int64) {
	for _, f := range l.inForce {
		f.noGrant(l.grantedAt, now)
	}
	for _, f := range l.recovering {
		f.noGrant(l.grantedAt, now)
		f.RecoveryNS, f.OutageNS = new(now-f.EndNS), &f.gap
	}
	l.recovering, l.grantedAt = l.recovering[:0], now
}

func (l *faultLog) namesInForce() []string {
	var names []string
	for _, f := range l.inForce {
		names = append(names, f.Label())
	}
	return names
}

func (l *faultLog) finish(now int64) []Fault {
	for _, f := range l.inForce {
		f.EndNS, f.Error = now, "the history ends before it was healed"
	}
	faults := []Fault{}
	for _, f := range l.list {
		faults = append(faults, *f)
	}
	return faults
}

// Coverage sums up the faults of one kind. A fault that was not confirmed
// proves nothing, so it counts only in Applied.
type Coverage struct {
	Kind      string   `json:"kind"`
	Applied   int      `json:"applied"`
	Confirmed int      `json:"confirmed"`
	Shapes    []string `json:"shapes,omitempty"`
	// Phases counts the faults that hit each phase.
	Phases       map[history.Phase]int `json:"phases"`
	PhasesNotHit []history.Phase       `json:"phases_not_hit,omitempty"`
	// RecoveryNS and OutageNS are nil if no grant followed any of them.
	RecoveryNS *Spread `json:"recovery_ns,omitempty"`
	OutageNS   *Spread `json:"outage_ns,omitempty"`
	// Unrecovered counts the faults that no grant followed.
	Unrecovered int `json:"unrecovered,omitempty"`
}

// Spread sums up one time over several faults.
type Spread struct {
	Median int64 `json:"median"`
	Max    int64 `json:"max"`
}

// spreadOf takes the times that confirmed faults have, and is nil if none has.
func spreadOf(faults []Fault, of func(Fault) *int64) *Spread {
	var times []int64
	for _, f := range faults {
		if f.Confirmed && of(f) != nil {
			times = append(times, *of(f))
		}
	}
	if times == nil {
		return nil
	}
	return &Spread{Median: Median(times), Max: slices.Max(times)}
}

func outageOf(faults []Fault) *Spread {
	return spreadOf(faults, func(f Fault) *int64 { return f.OutageNS })
}

// coverageOf sums up faults by kind, in alphabetical order.
func coverageOf(faults []Fault) []Coverage {
	var coverage []Coverage
	for _, same := range groupBy(faults, func(f Fault) string { return f.Kind }) {
		c := Coverage{Kind: same[0].Kind, Applied: len(same), Phases: map[history.Phase]int{}}
		for _, f := range same {
			if !f.Confirmed {
				continue
			}
			c.Confirmed++
			if f.Shape != "" {
				c.Shapes = appendNew(c.Shapes, f.Shape)
			}
			for _, phase := range appendNew(nil, f.Phases...) {
				c.Phases[phase]++
			}
			if f.RecoveryNS == nil {
				c.Unrecovered++
			}
		}
		c.PhasesNotHit = slices.DeleteFunc(slices.Clone(Phases), func(p history.Phase) bool { return c.Phases[p] > 0 })
		c.RecoveryNS, c.OutageNS = spreadOf(same, func(f Fault) *int64 { return f.RecoveryNS }), outageOf(same)
		coverage = append(coverage, c)
	}
	slices.SortFunc(coverage, func(a, b Coverage) int { return strings.Compare(a.Kind, b.Kind) })
	return coverage
}
