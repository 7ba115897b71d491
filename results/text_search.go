package results

import (
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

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
	if index := s.Index(); len(index.Rows) > 0 {
		page.Gap()
		page.Grid(index)
	}
	if len(cases[checker.Fail]) > 0 && !isGoTest(s.Command) {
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
	writeHang(page, c.Shown)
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
