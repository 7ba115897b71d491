package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Outage is what the tries of one fault came to. The trial's OutageNS has their times.
type Outage struct {
	// Fault is its kind and target, such as kill:leader.
	Fault string `json:"fault"`
	// Tries counts those that were confirmed and seen to their end.
	Tries int `json:"tries"`
	// UntilHealed counts the tries in which the lock came back only once the fault was
	// healed, so that their time is one that bench chose. Never says that in the last
	// try it did not come back then either.
	UntilHealed int  `json:"until_healed"`
	Never       bool `json:"never"`
	// InAllNS is the most that the gaps of 250 ms or more added up to in one try.
	InAllNS int64 `json:"in_all_ns,omitempty"`
	// Worst is the ID of the fault of the worst try.
	Worst int `json:"worst,omitempty"`
	// MaxNS is the longest outage that is allowed, or 0 if any is.
	MaxNS int64 `json:"max_ns,omitempty"`
}

// Try is a fault, by its ID, that was kept in force until the lock recovered, or else until
// bench gave up on that.
type Try struct {
	Fault       int
	UntilHealed bool
}

// JudgeOutage makes a trial the answer to how long a fault keeps its lock from being granted.
func (t *Trial) JudgeOutage(fault string, tries []Try, allowed time.Duration) {
	o := &Outage{Fault: fault, MaxNS: int64(allowed)}
	var timed []Fault
	var longest int64
	for _, try := range tries {
		f := t.Fault(try.Fault)
		if f == nil || !f.Confirmed {
			continue
		}
		if o.Tries++; f.OutageNS == nil {
			o.Never, o.Worst = true, f.ID
			break
		}
		if timed = append(timed, *f); try.UntilHealed {
			o.UntilHealed++
		}
		var inAll int64
		for _, gap := range f.gaps {
			inAll += gap
		}
		if o.InAllNS = max(o.InAllNS, inAll); *f.OutageNS >= longest {
			o.Worst, longest = f.ID, *f.OutageNS
		}
	}
	if t.Outage, t.OutageNS = o, outageOf(timed); o.Never {
		t.OutageNS = nil // the other tries would make it look better than it is
	}
	switch {
	case o.Tries == 0:
		t.doubt("no try of " + fault + " was confirmed and seen to its end")
	case o.Never, allowed > 0 && (o.UntilHealed > 0 || longest > o.MaxNS):
		t.miss("It " + t.downtime())
	}
}

// Fault returns the one with that ID, or nil.
func (t *Trial) Fault(id int) *Fault {
	if i := slices.IndexFunc(t.Faults, func(f Fault) bool { return f.ID == id }); i >= 0 {
		return &t.Faults[i]
	}
	return nil
}

// severity orders outages: by their length, and then those that have no end of their own.
func (t *Trial) severity() []int64 {
	switch {
	case t.Outage.Never:
		return []int64{2}
	case t.Outage.UntilHealed > 0:
		return []int64{1}
	case t.OutageNS == nil:
		return nil
	}
	return []int64{0, t.OutageNS.Max}
}

// downtime says what the worst try showed, to follow the name of the lock.
func (t *Trial) downtime() string {
	o := t.Outage
	text, end := "has no measured outage", ""
	switch {
	case o.Never:
		text = "never recovers"
	case o.UntilHealed > 0:
		text, end = "stays down", " until that is healed"
	case t.OutageNS != nil:
		text = "is down for up to " + words.Duration(float64(t.OutageNS.Max))
	}
	if text += " with " + o.Title() + end; o.MaxNS > 0 {
		text += fmt.Sprintf(" (%v allowed)", time.Duration(o.MaxNS))
	}
	return text
}

// Title puts the fault in plain words, such as "the leader killed".
func (o *Outage) Title() string {
	kind, target, _ := strings.Cut(o.Fault, ":")
	who := map[string]string{
		"leader": "the leader", "follower": "a follower", "minority": "one node", "majority": "a majority",
		"holder": "the holder", "waiter": "a waiter",
	}[target]
	what := map[string]string{
		"kill": "killed", "pause": "frozen", "partition": "cut off", "cut": "cut off",
	}[strings.TrimSuffix(kind, "-client")]
	if who == "" || what == "" {
		return o.Fault
	}
	return who + " " + what
}

// OutageCells gives the median and the worst of an outage's tries. A time that only the heal ended is not given.
func (t *Trial) OutageCells() (median, worst string) {
	const untilHealed = "until healed"
	median, worst = words.Unmeasured, words.Unmeasured
	if t.OutageNS != nil {
		median, worst = words.Duration(float64(t.OutageNS.Median)), words.Duration(float64(t.OutageNS.Max))
	}
	switch o := t.Outage; {
	case o.Never:
		return words.Unmeasured, "never recovers"
	case o.UntilHealed > 0 && 2*o.UntilHealed >= o.Tries:
		return untilHealed, untilHealed
	case o.UntilHealed > 0:
		return median, untilHealed
	}
	return median, worst
}

// Safety says whether exclusion and fencing held, whether or not they gate.
func (t *Trial) Safety() string {
	verdict := cmp.Or(t.Checks[checker.Exclusion].Verdict, checker.Inconclusive)
	if fencing, has := t.Checks[checker.Fencing]; has && fencing.Verdict != checker.Skipped {
		verdict = Worse(verdict, fencing.Verdict)
	}
	return cmp.Or(map[checker.Verdict]string{checker.Pass: "held", checker.Fail: "violated"}[verdict], "in doubt")
}

// Outages lists the trials that time one.
func (s *Summary) Outages() []*Trial {
	return slices.DeleteFunc(s.all(), func(t *Trial) bool { return t.Outage == nil })
}

// OutageTable has a row for each lock and fault.
func (s *Summary) OutageTable() Exhibit {
	e := Exhibit{
		Grid: words.Grid{Header: []string{"lock and fault", "lease", "tries", "median", "worst", "safety", "verdict"}},
		Legend: "median, worst: the longest time with no grant from the start of the fault, while workers keep asking. " +
			"safety: exclusion and fencing, in these tries only.",
	}
	for _, t := range s.Outages() {
		median, worst := t.OutageCells()
		e.Rows = append(e.Rows, []string{
			t.Lock() + ", " + t.Outage.Title(), time.Duration(t.LeaseNS).String(), strconv.Itoa(t.Outage.Tries),
			median, worst, t.Safety(), string(t.Verdict),
		})
		if remark := t.outageRemark(); remark != "" {
			e.Remarks = append(e.Remarks, t.Name()+": "+remark)
		}
	}
	return e
}

// outageRemark says what the longest gap alone does not.
func (t *Trial) outageRemark() string {
	switch o := t.Outage; {
	case t.OutageNS == nil:
	case o.UntilHealed > 0:
		return fmt.Sprintf("in %d of %d tries it came back only once bench healed the fault, after up to %s with no grant.",
			o.UntilHealed, o.Tries, words.Duration(float64(t.OutageNS.Max)))
	case o.InAllNS > t.OutageNS.Max*5/4:
		return "grants stopped more than once in a try, for up to " + words.Duration(float64(o.InAllNS)) + " in all."
	}
	return ""
}
