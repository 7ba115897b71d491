package results

import (
	"fmt"
	"path"
	"slices"
	"time"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Assessed is a lock of bench assess, whether or not it was reached.
type Assessed struct {
	Lock string `json:"lock"`
	// Gaps say what was not finished. With any, the lock has not passed.
	Gaps []string `json:"gaps,omitempty"`
}

// Within returns the trial as it is seen from a run that has the trial's own in that folder.
func (t Trial) Within(folder string) Trial {
	move := func(file string) string {
		if file == "" {
			return ""
		}
		return path.Join(folder, file)
	}
	moved := func(e Evidence) Evidence {
		if e.Shown != nil {
			e.Shown = new(*e.Shown)
			e.Shown.History = move(e.Shown.History)
		}
		return e
	}
	if t.Dir = move(t.Dir); t.Curve != nil {
		t.Curve = new(*t.Curve)
		t.Curve.Steps = slices.Clone(t.Curve.Steps)
		for i, step := range t.Curve.Steps {
			t.Curve.Steps[i].Dir = move(step.Dir)
		}
	}
	if !t.IsSearch() {
		return t
	}
	t.Failures, t.Search = slices.Clone(t.Failures), new(*t.Search)
	for i, f := range t.Failures {
		d := f.diagnosis()
		d.Evidence = moved(d.Evidence)
		t.Failures[i].Script, t.Failures[i].Diagnosis = move(f.Script), &d
	}
	t.Search.Doubts = slices.Clone(t.Search.Doubts)
	for i, d := range t.Search.Doubts {
		t.Search.Doubts[i] = Doubt{d.Text, move(d.Script), moved(d.Evidence)}
	}
	return t
}

// CutShort says that the search did not play all that it had enumerated.
func (s *Search) CutShort() bool {
	return len(s.Coverage) == 0 || slices.ContainsFunc(s.Coverage, func(c ScriptCoverage) bool { return c.Played < c.Planned })
}

// SearchCells gives what the search for bugs came to, and what that rests on.
func (a Answer) SearchCells() (outcome, detail string) {
	t := a.Search
	if t == nil {
		return "not searched", "that is no pass"
	}
	detail = words.Plural(t.Scripts, "script") + " in " + words.Duration(float64(t.SearchNS))
	failing := len(slices.DeleteFunc(slices.Clone(t.Failures), func(f Failure) bool { return !f.fails() }))
	if others := len(t.Failures) - failing; others > 0 {
		detail += fmt.Sprintf("; %s accepted or not gating", words.Plural(others, "finding"))
	}
	switch {
	case failing > 0 && t.Search.CutShort():
		return words.Plural(failing, "finding"), detail + "; it ended early, so there may be more"
	case failing > 0:
		return words.Plural(failing, "finding"), detail
	case t.Verdict == checker.Pass:
		return "passed", detail
	case t.Search.CutShort():
		return "cut short", detail + "; that is no pass"
	}
	return "in doubt", detail + "; that is no pass"
}

// Cases lists the findings of the search for bugs, and the first of its doubts.
func (a Answer) Cases() []Case {
	if a.Search == nil {
		return nil
	}
	var cases []Case
	for _, c := range a.Search.Cases() {
		if last := len(cases) - 1; c.Script == "" && last >= 0 && cases[last].Script == "" {
			cases[last].What[0].Text += " " + c.What[0].Text // both are about the search as a whole
		} else {
			cases = append(cases, c)
		}
	}
	return cases[:min(len(cases), len(a.Search.Failures)+mostDoubtsShown)]
}

// SearchTable has a row for each lock of an assessment.
func (s *Summary) SearchTable() Exhibit {
	e := Exhibit{
		Grid:   words.Grid{Header: []string{"lock", "scripts", "search for bugs", "verdict"}},
		Legend: "As bench verify searches. One that was cut short is no pass, and a pass is evidence, not proof.",
	}
	for _, a := range s.Answers()[:len(s.Assessed)] {
		outcome, _ := a.SearchCells()
		scripts, verdict := words.Unmeasured, checker.Inconclusive
		if a.Search != nil {
			scripts, verdict = fmt.Sprint(a.Search.Scripts), a.Search.Verdict
		}
		e.Rows = append(e.Rows, []string{a.Lock, scripts, outcome, string(verdict)})
	}
	searches := &Summary{}
	for _, t := range s.Searches() {
		searches.Add(*t)
	}
	e.Remarks = searches.NotTried()
	return e
}

// Asked says in words what an assessment holds each lock to.
func (s *Summary) Asked() string {
	var asked []string
	if all := s.Capacities(); len(all) > 0 {
		load := "some rate"
		if all[0].Curve.Needed > 0 {
			load = fmt.Sprintf("%g locks a second", all[0].Curve.Needed)
		}
		asked = append(asked, load+" at a p99 of "+time.Duration(all[0].Curve.TargetNS).String())
	}
	if all := s.Outages(); len(all) > 0 && all[0].Outage.MaxNS > 0 {
		asked = append(asked, "no outage over "+time.Duration(all[0].Outage.MaxNS).String())
	}
	return words.List(append(asked, "no bug in a whole search"))
}
