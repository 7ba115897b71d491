package checker

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"lockbench/checker/calls"
	"lockbench/checker/model"
	"lockbench/history"
	"lockbench/history/jepsen"
)

// checkJepsen judges a history by Jepsen's rules, which know only the order of calls.
func checkJepsen(ctx context.Context, h *jepsen.History, path string, options Options) (Report, error) {
	kind, err := model.Parse(options.Model)
	if err != nil {
		return Report{}, err
	}
	judged, err := calls.Judge(ctx, h, kind)
	if err != nil {
		return Report{}, fmt.Errorf("%s: %w", printable(path, 300), err)
	}
	if judged.Empty {
		judged.Exclusion.Doubt = nothingGranted
	}
	teller := calls.Teller{
		History: h, Owners: judged.Owners, Printable: printable, Clock: func(ns int64) string { return clock(ns, 3) },
	}
	report := Report{Model: kind.Name, Checks: map[string]Result{}}
	for _, check := range allChecks {
		report.Checks[check] = Result{Verdict: Skipped, Reason: "Jepsen's histories are judged by order alone"}
	}
	report.Checks[Progress] = Result{Verdict: Skipped, Reason: "Jepsen's histories have no lease"}
	report.Checks[Exclusion] = jepsenResult(teller, judged.Exclusion)
	report.Checks[Fencing] = jepsenResult(teller, judged.Fencing)
	if impasse := cmp.Or(judged.Exclusion.Impasse, judged.Fencing.Impasse); impasse != nil {
		report.Visualization = draw(teller.Drawing(impasse))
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
	if judged.Empty && !report.Checks[Exclusion].Gates {
		doubts = append(doubts, nothingGranted)
	}
	report.conclude(doubts, options.Require)
	return report, nil
}

func jepsenResult(teller calls.Teller, found calls.Finding) Result {
	switch {
	case found.Skipped != "":
		return Result{Verdict: Skipped, Reason: found.Skipped}
	case found.Doubt != "":
		return Result{Verdict: Inconclusive, Reason: found.Doubt}
	case found.Impasse == nil:
		return Result{Verdict: Pass}
	}
	h, story := teller.History, teller.Tell(found.Impasse)
	w := Witness{Summary: story.Summary, Lines: story.Lines, StartNS: story.StartNS, EndNS: story.EndNS}
	for _, grant := range story.Grants {
		w.Spans = append(w.Spans, Span{
			Worker: strconv.FormatInt(h.Processes[grant.Worker], 10), Holding: true,
			StartNS: h.Events[grant.Completed].Time, EndNS: story.EndNS, Token: grant.Fence,
		})
	}
	return Result{Verdict: Fail, Violations: 1, Witnesses: []Witness{w}}
}
