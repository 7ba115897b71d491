package results

import (
	"fmt"
	"path"
	"slices"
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
		Verdict: checker.Pass, Name: f.Check + " (" + d.Kind + ")", Script: f.Script, Evidence: d.Evidence,
		Count:  fmt.Sprintf("failed %d of %d", f.Failed, f.Replays),
		Advice: []string{"Likely cause: " + words.Sentence(d.Cause), "Usual fix: " + words.Sentence(d.Fix)},
	}
	c.Title = fmt.Sprintf("Finding %s: %s violates %s", stem(f.Script), lock, c.Name)
	switch {
	case f.fails():
		c.Verdict = checker.Fail
	case d.Accepted:
		c.Title += ", which is accepted"
	default:
		c.Title += ", which does not gate"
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

// stem is the name of a script's file without its extension.
func stem(script string) string { return strings.TrimSuffix(path.Base(script), path.Ext(script)) }

// mostDoubtsShown bounds the doubts that a terminal is shown.
const mostDoubtsShown = 5

// writeSearch puts the findings that fail last, next to the verdict.
func writeSearch(page *words.Page, s *Summary) {
	for _, t := range s.Searches() {
		page.Gap()
		page.Paragraph("", "  ", t.Extent())
		if table := t.Search.Table(); len(table.Rows) > 0 {
			table.Indent = "  "
			page.Grid(table)
		}
	}
	page.Gap()
	page.Paragraph("faint", "", s.Legend())
	writeLines(page, slices.Concat(s.Setups(), s.NotTried(), s.Notes()))
	cases := map[checker.Verdict][]Case{}
	for _, c := range s.Cases() {
		cases[c.Verdict] = append(cases[c.Verdict], c)
	}
	doubts := cases[checker.Inconclusive]
	for _, c := range slices.Concat(cases[checker.Pass], doubts[:min(len(doubts), mostDoubtsShown)]) {
		writeBriefly(page, c)
	}
	if more := len(doubts) - mostDoubtsShown; more > 0 {
		writeLines(page, []string{SummaryFile + " has " + words.Plural(more, "more doubt") + "."})
	}
	for _, c := range cases[checker.Fail] {
		writeDiagnosis(page, c)
	}
	if len(cases[checker.Fail]) > 0 {
		page.Gap()
		page.Paragraph("faint", "", "To live with a finding, keep its script and name it in --accept.")
	}
}

func writeBriefly(page *words.Page, c Case) {
	page.Gap()
	page.Paragraph("bold", "  ", c.Title)
	if c.Verdict == checker.Inconclusive {
		page.Paragraph(string(c.Verdict), "    ", "  "+c.What[0].Text)
	}
	if c.Script != "" {
		page.Paragraph("", "    ", "  Script: "+strings.Join(c.Lines, "; "))
	}
	writeAdvice(page, c)
}

func writeDiagnosis(page *words.Page, c Case) {
	page.Gap()
	page.Paragraph(string(c.Verdict), "  ", c.Title)
	page.Gap()
	page.Line("  steps:")
	for _, step := range c.Lines {
		page.Line("    - " + step)
	}
	if c.Shown != nil {
		page.Gap()
		page.Drawing(c.Shown.Diagram)
	}
	page.Gap()
	writeEach(page, c.What)
	page.Gap()
	writeAdvice(page, c)
}

func writeAdvice(page *words.Page, c Case) {
	for _, advice := range c.Advice {
		page.Paragraph("", "    ", "  "+advice)
	}
	if c.Count != "" {
		page.Line("  It " + c.Count + " replays. To see it again:")
	}
	if c.Command != "" {
		page.Line("    " + c.Command)
	}
}
