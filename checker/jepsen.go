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
)

// drawnCalls is how many calls before an impasse are drawn, and how many that
// are open across it.
const drawnCalls = 30

// checkJepsen judges a history by Jepsen's rules, which know only exclusion.
func checkJepsen(ctx context.Context, h *jepsen.History, path string, options Options, s search) (Report, error) {
	all := calls(h.Events)
	found, err := s.firstImpasse(ctx, all)
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	var report Report
	var exclusion tally
	switch {
	case err != nil:
		exclusion.doubt(1, err.Error)
	case found != nil:
		exclusion.violations, exclusion.witnesses = 1, []Witness{explainImpasse(h, found.position)}
		report.Visualization = s.drawImpasse(ctx, h, found)
	case !slices.ContainsFunc(all, func(c call) bool { return c.completed != never }):
		exclusion.doubt(1, func() string { return "nothing was granted" })
	}
	report.Checks = map[string]Result{
		Exclusion: exclusion.result(""),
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
			told = append(told, nextCall(h.Events, before, history.Acquire+history.Release-e.Op)...)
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
	seen := newFaults()
	for i := range h.Events[:position] {
		seen.note(&h.Events[i], nil)
	}
	w.Lines = append(w.Lines, "by Jepsen's rules, a call that failed had no effect")
	w.Lines = append(w.Lines, faultLines(seen.during(w.StartNS, w.EndNS), w.StartNS)...)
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

// drawImpasse draws the end of the window. It drops the start of a legal order of
// all that came before the impasse, so what is left has no legal order either.
func (s *search) drawImpasse(ctx context.Context, h *jepsen.History, found *impasse) []byte {
	before := operations(found.window, found.position-1)
	if legal, _ := s.linearizable(ctx, found.held, before); !legal {
		return nil
	}
	_, info := porcupine.CheckOperationsVerbose(knossosMutex(found.held), before, 0)
	order := info.PartialLinearizationsOperations()[0][0]
	order = order[:slices.IndexFunc(order, func(op porcupine.Operation) bool { return op.Input.(call).op == history.End })]
	dropped := map[int]bool{}
	for _, op := range order[:max(0, len(order)-drawnCalls)] {
		if c := op.Input.(call); c.completed == never && completes(found.window, c) == found.position {
			break
		}
		dropped[int(op.Call)] = true
	}
	open := 0
	rest := slices.DeleteFunc(slices.Clone(found.window), func(c call) bool {
		if !dropped[c.invoked] && c.completed > found.position {
			open++
			return open > drawnCalls
		}
		return dropped[c.invoked]
	})
	ops := operations(rest, found.position)
	if len(ops) > 3*drawnCalls {
		return nil
	}
	rows := map[int]int{}
	for i := range ops[:len(ops)-1] {
		worker := h.Events[ops[i].Call].Worker
		rows[worker] = cmp.Or(rows[worker], len(rows)+1)
		ops[i].ClientId = rows[worker]
	}
	model := knossosMutex(found.held != (len(dropped)%2 == 1))
	model.DescribeOperation = func(input, _ any) string {
		c := input.(call)
		switch {
		case c.op == history.End:
			return "end of the window"
		case c.completed == never:
			return describeEntry(h, c.invoked)
		}
		return describeEntry(h, c.completed)
	}
	return draw(model, ops)
}

// completes returns where a call that is open in a prefix completes in the window.
func completes(window []call, c call) int {
	i, _ := slices.BinarySearchFunc(window, c, func(a, b call) int { return cmp.Compare(a.invoked, b.invoked) })
	return window[i].completed
}
