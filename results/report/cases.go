package report

import (
	"fmt"
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/internal/words"
)

// diagnosis shows a finding or a doubt of a search.
type diagnosis struct {
	results.Case
	Open    bool
	Diagram []diagramLine
	List    []finding
	Files   [][2]string
}

// worstCases are those that a page has room for, and how many it has not.
func worstCases(s *results.Summary) (cases []results.Case, more int) {
	const most = 50
	cases = s.Cases()
	return cases[:min(len(cases), most)], max(len(cases)-most, 0)
}

func diagnosesOf(dir string, cases []results.Case) (diagnoses []diagnosis) {
	for i, c := range cases {
		d := diagnosis{Case: c, Open: i < mostOpen && c.Verdict != checker.Pass, List: findingsOf(c.What, nil)}
		if c.Shown != nil {
			d.Diagram, d.Files = diagramOf(c.Shown), links(dir, c.Script, c.Shown.History)
		}
		diagnoses = append(diagnoses, d)
	}
	return diagnoses
}

// stepLines gives a case's script and, if the case fails, its diagram. Then comes what went wrong.
func stepLines(s *results.Summary, c results.Case) (lines []string) {
	if c.Script != "" {
		lines = append(lines, "# "+c.Script, "steps:")
		for _, step := range c.Lines {
			lines = append(lines, "  - "+step)
		}
		lines = append(lines, "")
	}
	if c.Shown != nil && c.Verdict == checker.Fail {
		lines = slices.Concat(lines, c.Shown.Diagram, []string{""})
	}
	return slices.Concat(lines, findingLines(s, c.What, 1), c.Shown.HangLines())
}

// heading is a case's title with its count.
func heading(c results.Case) string {
	if c.Count == "" {
		return c.Title
	}
	return c.Title + "; " + c.Count
}

func writeCases(doc *words.Markdown, s *results.Summary) {
	if index := s.Index(); len(index.Rows) > 0 {
		doc.Grid(index)
	}
	cases, more := worstCases(s)
	for _, c := range cases {
		doc.Heading(heading(c))
		doc.List(c.Advice)
		doc.Code(stepLines(s, c)...)
		if c.Command != "" {
			doc.Code(c.Command)
		}
	}
	if more > 0 {
		doc.Paragraph(fmt.Sprint(results.SummaryFile, " has ", more, " more."))
	}
	if len(cases) > 0 {
		doc.Heading("Coverage")
	}
	for _, t := range s.Searches() {
		doc.Paragraph(t.Extent())
		if table := t.Search.Table(); len(table.Rows) > 0 {
			doc.Grid(table)
		}
	}
}

// addSearch adds a case for each finding. One more stands for the search itself, and is
// skipped if there are doubts; where the findings say all, it is left out.
func (suite *junitSuite) addSearch(s *results.Summary, t *results.Trial, class string) {
	var doubts []string
	for _, c := range t.Cases() {
		lines := append(stepLines(s, c), c.Advice...)
		if c.Command != "" {
			lines = append(lines, c.Command)
		}
		if c.Verdict == checker.Inconclusive {
			doubts = slices.Concat(doubts, []string{c.Title}, lines, []string{""})
			continue
		}
		test, outcome := junitCase{Class: class, Name: words.Printable(c.Name)}, newOutcome(heading(c), lines)
		if c.Verdict == checker.Pass {
			test.Output = outcome.Message + "\n" + outcome.Text
		}
		suite.add(test, c.Verdict, func() *junitOutcome { return outcome })
	}
	verdict := t.Verdict
	if len(doubts) > 0 {
		verdict = checker.Inconclusive
	}
	if verdict != checker.Fail {
		test := junitCase{
			Class: class, Name: strings.TrimSpace("search " + words.Printable(t.Search.Shard)),
			Seconds: seconds(t.SearchNS), Output: words.Printable(t.Extent()),
		}
		suite.add(test, verdict, func() *junitOutcome {
			return newOutcome("inconclusive: "+strings.Join(t.Doubts[:min(len(t.Doubts), 3)], "; "), doubts)
		})
	}
}
