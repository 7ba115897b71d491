package checker

import (
	"maps"
	"slices"

	"lockbench/history"
)

// recentFaults is how many healed faults are kept for witnesses to name.
const recentFaults = 16

// fault is one fault's time in force.
type fault struct {
	*history.FaultDetail
	start, end int64 // end is 0 until it is healed
}

// faults follows what disturbs the lock.
type faults struct {
	inForce   map[int]fault
	frozen    int // workers
	healed    []fault
	confirmed map[string]bool // of those asked for
	heals     int             // each may cost one more hold afterwards
	healedAt  int64
	calmSince int64 // the last heal, election or crash
}

func newFaults() faults {
	return faults{inForce: map[int]fault{}, confirmed: map[string]bool{}, healedAt: longAgo, calmSince: longAgo}
}

func (fs *faults) active() bool { return len(fs.inForce) > 0 || fs.frozen > 0 }

func (fs *faults) heal(now int64) { fs.heals, fs.healedAt, fs.calmSince = fs.heals+1, now, now }

func (fs *faults) note(e *history.Event, trial *history.Trial) {
	if e.Detail == nil || e.Detail.Fault == nil {
		return
	}
	detail := e.Detail.Fault
	if e.Type == history.Invoke {
		fs.inForce[detail.ID] = fault{FaultDetail: detail, start: e.Time}
		return
	}
	if begun, ok := fs.inForce[detail.ID]; ok {
		delete(fs.inForce, detail.ID)
		fs.healed = append(fs.healed[max(0, len(fs.healed)-recentFaults):], fault{detail, begun.start, e.Time})
	}
	fs.heal(e.Time)
	if e.Type != history.OK || trial == nil {
		return
	}
	for _, asked := range trial.Faults {
		if detail.Answers(asked) {
			fs.confirmed[asked] = true
		}
	}
}

// during returns the faults in force at some time from one to another or, if
// there are none, the last one before. The latest comes first.
func (fs *faults) during(from, to int64) []fault {
	var found, before []fault
	all := slices.Clone(fs.healed)
	for _, id := range slices.Sorted(maps.Keys(fs.inForce)) {
		all = append(all, fs.inForce[id])
	}
	for _, f := range slices.Backward(all) {
		switch {
		case f.start > to:
		case f.end == 0 || f.end > from:
			found = append(found, f)
		case before == nil:
			before = []fault{f}
		}
	}
	if found == nil {
		return before
	}
	return found
}
