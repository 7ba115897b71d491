package checker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/anishathalye/porcupine"

	"lockbench/history"
	"lockbench/history/jepsen"
	"lockbench/history/track"
)

// drawnCalls is how many calls before an impasse are drawn. Porcupine tries
// their every order.
const drawnCalls = 12

// checkJepsen judges a history by Jepsen's rules, which know only exclusion.
func checkJepsen(_ context.Context, h *jepsen.History, path string, options Options) (Report, error) {
	all := calls(h.Events)
	var report Report
	exclusion := Result{Verdict: Pass}
	empty := !slices.ContainsFunc(all, func(c call) bool { return c.completed != never })
	switch order, impasse := linearize(all); {
	case impasse != nil:
		exclusion = Result{Verdict: Fail, Violations: 1, Witnesses: []Witness{explainImpasse(h, impasse.completed)}}
		report.Visualization = drawImpasse(h, order, *impasse)
	case empty:
		exclusion = Result{Verdict: Inconclusive, Reason: nothingGranted}
	}
	report.Checks = map[string]Result{
		Exclusion: exclusion,
		Fencing:   {Verdict: Skipped, Reason: "Jepsen's histories have no tokens"},
		Progress:  {Verdict: Skipped, Reason: "Jepsen's histories have no lease"},
		Fairness:  {Verdict: Skipped, Reason: "Jepsen's histories are judged by order alone"},
	}
	for _, check := range gating(history.Header{}, options) {
		result := report.Checks[check]
		result.Gates = true
		report.Checks[check] = result
	}
	var doubts []string
	if h.Truncated {
		doubts = append(doubts, cutOff(path))
	}
	if empty && !report.Checks[Exclusion].Gates {
		doubts = append(doubts, nothingGranted)
	}
	report.conclude(doubts, options.Require)
	return report, nil
}

func describeEntry(h *jepsen.History, position int) string {
	e := h.Events[position]
	return fmt.Sprintf("process %d: %s %s (index %d, line %d)", h.Processes[e.Worker], e.Op, e.Type, position, e.Line)
}

// explainImpasse tells of the last call of the same kind that succeeded, and of
// what might have undone it but failed.
func explainImpasse(h *jepsen.History, position int) Witness {
	e := h.Events[position]
	state := map[history.Op]string{history.Acquire: "held", history.Release: "free"}[e.Op]
	w := Witness{
		Summary: fmt.Sprintf("no order explains the %s by process %d at index %d (line %d): the lock was %s",
			e.Op, h.Processes[e.Worker], position, e.Line, state),
		StartNS: e.Time, EndNS: e.Time,
	}
	told := []int{position}
	for before := position - 1; before >= 0; before-- {
		if prior := h.Events[before]; prior.Op == e.Op && prior.Type == history.OK {
			told = append(told, before)
			told = append(told, nextCall(h.Events, before, opposite(e.Op))...)
			w.StartNS = prior.Time
			break
		}
	}
	slices.Sort(told)
	for _, at := range slices.Compact(told) {
		entry := h.Events[at]
		w.Lines = append(w.Lines, clock(entry.Time, 3)+"  "+describeEntry(h, at))
		if entry.Op == history.Acquire && entry.Type == history.OK {
			name := strconv.FormatInt(h.Processes[entry.Worker], 10)
			w.Spans = append(w.Spans, Span{Worker: name, Holding: true, StartNS: entry.Time, EndNS: e.Time})
		}
	}
	seen := &scope{Tracker: track.New(history.Header{}, track.Rules{})}
	seen.Feed(h.Events[:position])
	w.Lines = append(w.Lines, "by Jepsen's rules, a call that failed had no effect")
	w.Lines = append(w.Lines, faultLines(seen.faultsAround(w.StartNS, w.EndNS), w.StartNS)...)
	return w
}

// nextCall returns the positions of the next call of a kind by the worker of an event.
func nextCall(events []history.Event, after int, op history.Op) (positions []int) {
	for at := after + 1; at < len(events) && len(positions) < 2; at++ {
		if events[at].Worker == events[after].Worker && events[at].Op == op {
			positions = append(positions, at)
		}
	}
	return positions
}

// drawImpasse has Porcupine draw the end of the order, from a point at which the
// mutex is free, and the call that cannot follow it.
func drawImpasse(h *jepsen.History, order []call, impasse call) []byte {
	var window []porcupine.Operation
	rows := map[int]int{}
	for _, c := range append(order[max(0, len(order)-drawnCalls)&^1:], impasse) {
		worker := h.Events[c.invoked].Worker
		rows[worker] = cmp.Or(rows[worker], len(rows)+1)
		window = append(window, porcupine.Operation{
			ClientId: rows[worker] - 1, Input: c, Call: int64(c.invoked), Return: int64(min(c.completed, impasse.completed)),
		})
	}
	return draw(porcupine.Model{
		Init: func() any { return "free" },
		Step: func(state, input, _ any) (bool, any) {
			if input.(call).op == history.Acquire {
				return state == "free", "held"
			}
			return state == "held", "free"
		},
		DescribeState: func(state any) string { return state.(string) },
		DescribeOperation: func(input, _ any) string {
			if c := input.(call); c.completed != never {
				return describeEntry(h, c.completed)
			}
			return describeEntry(h, input.(call).invoked)
		},
	}, window)
}
