package calls

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"lockbench/checker/model"
	"lockbench/history"
	"lockbench/history/jepsen"
)

// How much of each a witness names.
const (
	toldCalls   = 3
	toldOwners  = 4
	toldFaults  = 2
	toldEntries = 6
	nameWidth   = 40
)

// Teller puts an impasse into words.
type Teller struct {
	History *jepsen.History
	// Owners are those of the Judgement.
	Owners []string
	// Printable makes a user's text safe to show, and Clock shows a time.
	Printable func(text string, width int) string
	Clock     func(ns int64) string
}

// Story is the evidence for an impasse.
type Story struct {
	Summary        string
	Lines          []string
	StartNS, EndNS int64
	// Grants are the acquires that it tells of, with a known outcome.
	Grants []jepsen.Call
}

// Tell names the call that no order explains, those that are in its way, and what
// might have undone them but failed.
func (t Teller) Tell(i *Impasse) Story {
	h, at := t.History, i.Call.Completed
	e := h.Events[at]
	reason, causes := t.cause(i)
	story := Story{
		Summary: fmt.Sprintf("no order explains the %s by %s at index %d (line %d): %s",
			e.Op, t.who(h.Calls[i.Call.Source]), at, e.Line, reason),
		EndNS: e.Time,
	}
	causes = causes[max(0, len(causes)-toldCalls):]
	sources := map[int]int{at: i.Call.Source} // by entry
	for _, c := range causes {
		sources[lastEntry(c)] = c.Source
	}
	for _, c := range causes {
		cause := h.Calls[c.Source]
		next := slices.IndexFunc(h.Calls[c.Source:], func(next jepsen.Call) bool {
			return next.Worker == cause.Worker && next.Op != cause.Op
		})
		if next < 0 || i.rules.fenced || len(sources)+2 > toldEntries {
			continue
		}
		undo := h.Calls[c.Source+next]
		sources[undo.Invoked], sources[undo.Completed] = c.Source+next, c.Source+next
		delete(sources, jepsen.Never)
	}
	told := slices.Sorted(maps.Keys(sources))
	story.StartNS = h.Events[told[0]].Time
	for _, entry := range told {
		c := h.Calls[sources[entry]]
		story.Lines = append(story.Lines, t.Clock(h.Events[entry].Time)+"  "+t.entry(c, entry))
		if c.Op == history.Acquire && c.Outcome == history.OK && entry == c.Completed && entry <= at {
			story.Grants = append(story.Grants, c)
		}
	}
	if !i.rules.fenced {
		story.Lines = append(story.Lines, "by Jepsen's rules, a call that failed had no effect")
	}
	story.Lines = append(story.Lines, t.faults(told[0], at)...)
	return story
}

// cause says why the call cannot follow the order, and which calls made that so.
func (t Teller) cause(i *Impasse) (reason string, causes []Call) {
	last := func(matches func(Call) bool) []Call {
		for _, c := range slices.Backward(i.Order) {
			if matches(c) {
				return []Call{c}
			}
		}
		return nil
	}
	state := i.after(len(i.Order)).State
	switch {
	case i.rules.fenced:
		causes = last(func(c Call) bool { return c.Token == state.Fence })
		switch {
		case i.Call.Action == model.Release:
			return "in every order that the fences allow, it did not hold the lock", causes
		case i.Call.Token == 0:
			return fmt.Sprintf("it has no fence, after %d", state.Fence), causes
		case i.Call.Token <= state.Fence:
			return fmt.Sprintf("its fence is %d, after %d", i.Call.Token, state.Fence), causes
		}
		return fmt.Sprintf("its fence is %d, while the lock was %s", i.Call.Token, t.state(state)), causes
	case len(state.Held) == 0:
		causes = last(func(c Call) bool { return c.Action == model.Release })
	default:
		causes = i.holds()
	}
	return "the lock was " + t.state(state), causes
}

func (t Teller) state(s model.State) string {
	var holders []string
	for _, claim := range s.Held[:min(len(s.Held), toldOwners)] {
		if t.Owners != nil {
			holders = append(holders, t.Printable(t.Owners[claim.Owner], nameWidth))
		}
	}
	text := "held"
	if holders = slices.Compact(holders); len(s.Held) > max(1, len(holders)) {
		text += fmt.Sprintf(" %d times", len(s.Held))
	}
	switch {
	case len(s.Held) == 0:
		text = "free"
	case holders != nil:
		if text += " by " + strings.Join(holders, ", "); s.Held[min(len(s.Held), toldOwners)-1] != s.Held[len(s.Held)-1] {
			text += " and others"
		}
	}
	if s.Fence > 0 {
		text += fmt.Sprintf(", at fence %d", s.Fence)
	}
	return text
}

// lastEntry is where the history last says something certain of a call.
func lastEntry(c Call) int {
	if c.unknown() {
		return c.Invoked
	}
	return c.Completed
}

func (t Teller) who(c jepsen.Call) string {
	who := fmt.Sprint("process ", t.History.Processes[c.Worker])
	if c.Client != "" {
		who += " of client " + t.Printable(c.Client, nameWidth)
	}
	return who
}

func (t Teller) entry(c jepsen.Call, at int) string {
	e, fence := t.History.Events[at], ""
	if c.Fence != 0 && at == c.Completed {
		fence = fmt.Sprint(", fence ", c.Fence)
	}
	return fmt.Sprintf("%s: %s %s%s (index %d, line %d)", t.who(c), e.Op, e.Type, fence, at, e.Line)
}

// faults names those in force between two entries or, if there are none, the last one before.
func (t Teller) faults(from, to int) (lines []string) {
	line := func(label string, f jepsen.Fault) string {
		until := "on"
		if f.End < to {
			until = "to " + t.Clock(t.History.Events[f.End].Time)
		}
		return fmt.Sprintf("%s: %s, from %s %s",
			label, t.Printable(f.Kind, nameWidth), t.Clock(t.History.Events[f.Start].Time), until)
	}
	otherwise, healed := "no fault was in force", -1
	for _, f := range slices.Backward(t.History.Faults) {
		switch {
		case f.Start > to || len(lines) == toldFaults:
		case f.End > from:
			lines = append(lines, line("fault in force", f))
		case f.End > healed:
			otherwise, healed = line("last fault", f), f.End
		}
	}
	if lines == nil {
		return []string{otherwise}
	}
	return lines
}

// Drawing returns a small window around an impasse, for Porcupine to draw.
func (t Teller) Drawing(i *Impasse) (porcupine.Model, []porcupine.Operation) {
	spec, window := i.window(t.state)
	spec.DescribeOperation = func(input, _ any) string {
		c := input.(Call)
		return t.entry(t.History.Calls[c.Source], lastEntry(c))
	}
	rows := map[int]int{}
	for at, op := range window {
		worker := t.History.Calls[op.Input.(Call).Source].Worker
		rows[worker] = cmp.Or(rows[worker], len(rows)+1)
		window[at].ClientId = rows[worker] - 1
	}
	return spec, window
}
