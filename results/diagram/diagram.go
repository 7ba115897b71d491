// Package diagram draws the play of a script as a sequence diagram in text. Time runs
// down, with the steps on the left, a line for each client, and the servers on the right:
//
//	step          time  a  b                       servers
//	1 a acquire  0.001  ┊  │  a asks                  │
//	             0.001  ┊<─┼──────── EVALSHA ────────>│  request 1
//	             0.002  █  │  a is granted token 1    │
//
// It leaves out what a reader would skip: handshakes, all but a line of each run of
// routine traffic, and most of an ending in which nothing went wrong.
package diagram

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/history/track"
	"lockbench/results/internal/words"
	"lockbench/script"
)

// Width is the most columns that a line takes.
const Width = words.DefaultWidth

// Draw returns the lines of a play's diagram, which hold no control character.
func Draw(header history.Header, events []history.Event, report checker.Report) []string {
	d := &drawing{
		trial:   cmp.Or(header.Trial, &history.Trial{}),
		clients: map[int]*client{}, folds: map[fold]*row{}, faults: map[int]inForce{},
	}
	for worker := range d.trial.Clients {
		d.client(worker)
	}
	d.violations = violationsOf(report)
	d.quietFrom = d.uneventfulFrom(events, report)
	for i := range events {
		e := &events[i]
		d.markViolations(e.Time)
		d.now = e.Time
		d.take(e)
	}
	d.markViolations(track.Never)
	return d.render()
}

// drawing is a diagram in the making.
type drawing struct {
	trial   *history.Trial
	clients map[int]*client // by worker
	columns []*column
	rows    []*row
	now     int64
	// folds are the rows that take in more of their kind, until something else happens.
	folds map[fold]*row
	// violations are those still to be marked, the earliest first.
	violations []violation
	// After quietFrom, grants are only listed in served.
	quietFrom int64
	served    []string
	hammering bool
	faults    map[int]inForce // by ID
}

// inForce is a fault that has not ended.
type inForce struct {
	since     int64
	onServers bool
}

// fold is a kind of row about one column, or about none.
type fold struct {
	column *column
	kind   string
}

type violation struct {
	checker.Witness
	text string
}

func violationsOf(report checker.Report) (violations []violation) {
	for _, name := range slices.Sorted(maps.Keys(report.Checks)) {
		// Most locks do not claim to be fair.
		if check := report.Checks[name]; len(check.Witnesses) > 0 && (check.Gates || name != checker.Fairness) {
			text := words.Violation + name + " is violated from here"
			if !check.Gates {
				text += ", but does not gate"
			}
			violations = append(violations, violation{check.Witnesses[0], text})
		}
	}
	slices.SortStableFunc(violations, func(a, b violation) int { return cmp.Compare(a.StartNS, b.StartNS) })
	return violations
}

// uneventfulFrom is the start of the ending, unless the reason for the verdict may lie in it.
func (d *drawing) uneventfulFrom(events []history.Event, report checker.Report) int64 {
	ending, explained := int64(track.Never), report.Verdict != checker.Inconclusive || len(d.violations) > 0
	for _, e := range events {
		switch {
		case e.Op != history.Step || e.Detail == nil:
		case e.Detail.Step <= len(d.trial.Script):
			explained = explained || e.Type == history.Fail
		case e.Type == history.Fail:
			return track.Never
		default:
			ending = e.Time
		}
	}
	if !explained {
		return track.Never
	}
	from := ending
	for _, v := range d.violations {
		if v.StartNS >= ending {
			from = max(from, v.EndNS)
		}
	}
	return from
}

func (d *drawing) quiet() bool { return d.now > d.quietFrom }

// markViolations marks those that began before a time.
func (d *drawing) markViolations(before int64) {
	for ; len(d.violations) > 0 && d.violations[0].StartNS < before; d.violations = d.violations[1:] {
		d.now = max(d.now, d.violations[0].StartNS)
		d.say(nil, d.violations[0].text)
	}
	if len(d.violations) > 0 && d.violations[0].StartNS == before {
		clear(d.folds) // the event that begins it gets a row of its own
	}
}

func (d *drawing) take(e *history.Event) {
	detail := cmp.Or(e.Detail, &history.Detail{})
	switch {
	case e.Op == history.Step:
		d.step(e.Type, detail)
	case e.Op == history.Fault && detail.Fault != nil:
		d.fault(e.Type, detail.Fault)
	case e.Op == history.Election:
		d.sayOnce(fold{kind: "election"}, "the servers hold an election")
	case e.Op == history.Stall && e.Waited >= d.trial.LeaseNS/20:
		d.sayOnce(fold{kind: "stall"}, "bench itself stalled for "+words.Duration(float64(e.Waited)))
	case e.Op == history.End:
		d.end(e.Type, detail)
	case e.Worker < 0:
	case e.Op == history.Wire && detail.Wire != nil:
		d.message(d.client(e.Worker), detail.Wire)
	default:
		d.call(d.client(e.Worker), e, detail.Error)
	}
}

func (d *drawing) step(outcome history.Type, detail *history.Detail) {
	name, label := "the ending", "ending"
	if i := detail.Step - 1; 0 <= i && i < len(d.trial.Script) {
		name, label = fmt.Sprint("step ", detail.Step), fmt.Sprint(detail.Step, " ", d.trial.Script[i])
		if step, err := script.ParseStep(d.trial.Script[i]); err == nil && outcome == history.Invoke {
			d.begin(step)
		}
	}
	switch outcome {
	case history.Invoke:
		clear(d.folds)
		d.rows = append(d.rows, &row{step: label, time: d.now, lines: d.lines()})
	case history.Fail:
		d.say(nil, "? "+name+" could not happen"+because(detail.Error))
	}
}

func (d *drawing) begin(step script.Step) {
	if step.Who == script.Crowd && (step.Verb == script.Hammer || step.Verb.Releases()) {
		d.hammering = step.Verb == script.Hammer
	}
	for _, c := range d.clients {
		if c.name == string(step.Who) {
			c.link.begin(step)
		}
	}
}

// instant are the faults that are over at once, though the history ends them only at a heal.
var instant = []string{"cancel", "drop-reply", "flush-scripts", "compact", "wrap-sequence"}

func (d *drawing) fault(edge history.Type, f *history.FaultDetail) {
	name := f.Name() + " on " + f.Target
	if victim, hitsOne := f.Victim(); hitsOne {
		name = f.Kind + " on " + d.client(victim).name
	}
	began := d.faults[f.ID]
	if delete(d.faults, f.ID); edge == history.Invoke {
		d.faults[f.ID] = inForce{d.now, f.HitsServers()}
	}
	switch {
	case d.quiet() || f.IsAimed() || f.IsFreeze() || f.Kind == "kill-client":
		// The message that it hit, or the client, tells of it.
	case edge == history.Invoke:
		d.say(nil, strings.TrimSuffix("fault "+name+", "+f.Step, ", "))
	case !d.isPrompt(began.since) && !slices.Contains(instant, f.Kind):
		d.say(nil, name+" ends")
	}
}

func (d *drawing) end(outcome history.Type, detail *history.Detail) {
	if len(d.served) > 0 {
		d.say(nil, "served in turn: "+strings.Join(slices.Compact(d.served), ", "))
	}
	if outcome != history.OK {
		d.say(nil, "cut short"+because(detail.Error))
	}
}

func because(cause string) string {
	if cause == "" {
		return ""
	}
	return ": " + cause
}

// say adds a row of text, after which nothing is folded into the rows above.
func (d *drawing) say(about *column, text string) {
	clear(d.folds)
	d.add(&row{column: about, text: text})
}

// sayOnce adds a row of text, or counts one more in the row that is open for its kind.
func (d *drawing) sayOnce(kind fold, text string) *row {
	if d.folds[kind] == nil {
		d.folds[kind] = d.add(&row{column: kind.column, text: text})
	}
	d.folds[kind].count++
	return d.folds[kind]
}

// add puts a row beside the step that has just begun, or else below.
func (d *drawing) add(r *row) *row {
	r.time, r.lines = d.now, d.lines()
	if n := len(d.rows); n > 0 && d.rows[n-1].isBare() && d.isPrompt(d.rows[n-1].time) {
		r.step, d.rows = d.rows[n-1].step, d.rows[:n-1]
	}
	d.rows = append(d.rows, r)
	return r
}

// isPrompt says whether so little time has passed that a reader would take it for none.
func (d *drawing) isPrompt(since int64) bool {
	return d.now-since <= d.trial.LeaseNS/20+2*d.trial.Load.LatencyNS
}
