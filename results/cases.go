package results

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Case is a finding or a doubt of a search, in words.
type Case struct {
	// Verdict is what it makes of its trial: Pass for a finding that is accepted or does not gate.
	Verdict checker.Verdict
	// Name stays the same from run to run, and Title has the finding's number and its lock.
	Name, Title string
	// Count says how its replays went. A doubt has none.
	Count string
	// What says what went wrong in the play that is shown.
	What []Finding
	// Advice is the likely cause and the usual fix.
	Advice []string
	// Script is a path within the run's folder, or empty for a doubt about the search as a whole.
	Script string
	Evidence
}

// Cases lists the findings and doubts of all searches: those that fail, then doubts, then the rest.
func (s *Summary) Cases() (cases []Case) {
	for _, t := range s.Searches() {
		cases = append(cases, t.Cases()...)
	}
	order := []checker.Verdict{checker.Fail, checker.Inconclusive, checker.Pass}
	slices.SortStableFunc(cases, func(a, b Case) int {
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
	return cases
}

// Cases lists the findings of a search, and then its doubts.
func (t *Trial) Cases() (cases []Case) {
	for _, f := range t.Failures {
		cases = append(cases, f.asCase(t.Lock()))
	}
	for _, d := range t.Search.Doubts {
		cases = append(cases, d.asCase(t.Lock()))
	}
	return cases
}

func (f *Failure) asCase(lock string) Case {
	d := f.diagnosis()
	c := Case{
		Verdict: checker.Pass, Name: f.name(), Script: f.Script, Evidence: d.Evidence,
		Count:  fmt.Sprintf("failed %d of %d", f.Failed, f.Replays),
		Advice: []string{"Likely cause: " + words.Sentence(d.Cause), "Usual fix: " + words.Sentence(d.Fix)},
	}
	c.Title = fmt.Sprintf("Finding %s: %s violates %s", stem(f.Script), lock, c.Name)
	if f.fails() {
		c.Verdict = checker.Fail
	} else {
		c.Title += ", which " + f.excuse()
	}
	if d.Shown != nil {
		// The play's other violations are findings of their own.
		own := checker.Report{Checks: map[string]checker.Result{f.Check: d.Shown.Checks[f.Check]}}
		c.What = (&Trial{Report: own}).Findings()
	}
	return c
}

func (d *Doubt) asCase(lock string) Case {
	c := Case{
		Verdict: checker.Inconclusive, Title: "Doubt about " + lock, Script: d.Script, Evidence: d.Evidence,
		What: []Finding{{Verdict: checker.Inconclusive, Text: words.Capital(words.Sentence(d.Text))}},
	}
	if d.Script != "" {
		c.Title = "Doubt " + stem(d.Script) + " about " + lock
	}
	if d.Shown != nil {
		for _, f := range d.Shown.Findings() {
			c.What[0].Witnesses = append(c.What[0].Witnesses, f.Witnesses...)
		}
	}
	return c
}

// Index has a row for each finding of all searches, or none if there is only one.
func (s *Summary) Index() words.Grid {
	index := words.Grid{Header: []string{"finding", "steps", "failed", "verdict"}}
	for _, t := range s.Searches() {
		for _, f := range t.Failures {
			name := f.name()
			if len(s.Trials) > 1 {
				name = t.Lock() + ": " + name
			}
			index.Rows = append(index.Rows, []string{
				stem(f.Script) + " " + name, strconv.Itoa(f.Steps), fmt.Sprintf("%d/%d", f.Failed, f.Replays),
				cmp.Or(f.excuse(), string(checker.Fail)),
			})
		}
	}
	if len(index.Rows) == 1 {
		index.Rows = nil
	}
	return index
}

func (f *Failure) name() string { return f.Check + " (" + f.diagnosis().Kind + ")" }

// excuse says why a finding does not fail its lock, and is empty if it does.
func (f *Failure) excuse() string {
	switch {
	case f.fails():
		return ""
	case f.diagnosis().Accepted:
		return "is accepted"
	}
	return "does not gate"
}

// stem is the name of a script's file without its extension.
func stem(script string) string { return strings.TrimSuffix(path.Base(script), path.Ext(script)) }
