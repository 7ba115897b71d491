package results

import (
	"slices"
	"strings"

	"lockbench/history"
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
	// Error says why it was not confirmed.
	Error string `json:"error,omitempty"`
}

// Label is the fault's kind and target, such as "pause zk2".
func (f *Fault) Label() string {
	if f.Target == "" {
		return f.Kind
	}
	return f.Kind + " " + f.Target
}

// faultLog lists the faults as they begin. The other two fields index the list.
type faultLog struct {
	list                []Fault
	inForce, recovering []int
}

func (m *meter) fault(e *history.Event) {
	log := &m.faults
	var detail history.FaultDetail
	if e.Detail != nil && e.Detail.Fault != nil {
		detail = *e.Detail.Fault
	}
	if e.Type == history.Invoke {
		log.inForce = append(log.inForce, len(log.list))
		log.list = append(log.list, Fault{FaultDetail: detail, StartNS: m.now})
		m.disturb(true)
		return
	}
	at := slices.IndexFunc(log.inForce, func(i int) bool { return log.list[i].ID == detail.ID })
	if at < 0 {
		return
	}
	index := log.inForce[at]
	log.inForce = slices.Delete(log.inForce, at, at+1)
	m.disturb(false)

	f := &log.list[index]
	f.EndNS, f.Confirmed = m.now, e.Type == history.OK
	if detail.Kind != "" {
		// What a fault hit may be known only once it has happened.
		f.FaultDetail, f.Error = detail, e.Detail.Error
	}
	for _, w := range m.workers {
		if w.holding && w.grantedAt > f.StartNS {
			f.RecoveryNS = new(int64(0))
			return
		}
	}
	log.recovering = append(log.recovering, index)
}

func (l *faultLog) granted(now int64) {
	for _, i := range l.recovering {
		l.list[i].RecoveryNS = new(now - l.list[i].EndNS)
	}
	l.recovering = l.recovering[:0]
}

func (l *faultLog) namesInForce() []string {
	var names []string
	for _, i := range l.inForce {
		names = append(names, l.list[i].Label())
	}
	return names
}

func (l *faultLog) finish(now int64) []Fault {
	for _, i := range l.inForce {
		l.list[i].EndNS, l.list[i].Error = now, "the history ends before it was healed"
	}
	return append([]Fault{}, l.list...)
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
	// RecoveryNS is nil if no grant followed any of them.
	RecoveryNS *Recovery `json:"recovery_ns,omitempty"`
	// Unrecovered counts the faults that no grant followed.
	Unrecovered int `json:"unrecovered,omitempty"`
}

// Recovery sums up how long a lock took to be granted again after faults.
type Recovery struct {
	Median int64 `json:"median"`
	Max    int64 `json:"max"`
}

// coverageOf sums up faults by kind, in alphabetical order.
func coverageOf(faults []Fault) []Coverage {
	var coverage []Coverage
	for _, same := range groupBy(faults, func(f Fault) string { return f.Kind }) {
		c := Coverage{Kind: same[0].Kind, Applied: len(same), Phases: map[history.Phase]int{}}
		var recoveries []int64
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
			if f.RecoveryNS != nil {
				recoveries = append(recoveries, *f.RecoveryNS)
			}
		}
		c.PhasesNotHit = slices.DeleteFunc(slices.Clone(Phases), func(p history.Phase) bool { return c.Phases[p] > 0 })
		c.Unrecovered = c.Confirmed - len(recoveries)
		if len(recoveries) > 0 {
			c.RecoveryNS = &Recovery{Median: Median(recoveries), Max: slices.Max(recoveries)}
		}
		coverage = append(coverage, c)
	}
	slices.SortFunc(coverage, func(a, b Coverage) int { return strings.Compare(a.Kind, b.Kind) })
	return coverage
}
