package report

import (
	"io"
	"slices"

	"lockbench/results"
	"lockbench/results/internal/words"
)

// WriteMarkdown writes a run's outcome for a pull request.
func WriteMarkdown(w io.Writer, s *results.Summary) error {
	s = s.Public()
	doc := words.Markdown{Phrase: s.Phrase}
	reason := s.Sentence()
	doc.Verdict("lockbench", string(s.Verdict), reason)
	for _, r := range s.Rows() {
		if t := r.Telling(); t != nil && !t.Scripted() {
			doc.Paragraph(t.Title() + ":")
			doc.Code(findingLines(s, t.Findings(), 1)...)
		}
	}
	for _, a := range worstAccounts(s) {
		doc.Paragraph(a.Title + ": " + a.Count + ".")
		doc.Code(playLines(s, a.Shown)...)
	}
	if s.IsAnswer() {
		writeAnswersMarkdown(&doc, s)
	} else {
		writeFigures(&doc, s)
	}
	if s.Command != "" {
		doc.Paragraph("Repeat with:")
		doc.Code(s.Command)
	}
	_, err := io.WriteString(w, doc.String())
	return err
}

func writeFigures(doc *words.Markdown, s *results.Summary) {
	writeCases(doc, s)
	for _, table := range s.Tables() {
		doc.Grid(table)
	}
	if len(s.Trials) > 0 {
		doc.Paragraph(s.Legend())
	}
	for _, o := range s.Ordeals() {
		doc.Paragraph(o.Lock + ": " + o.Sentence)
		doc.Grid(o.Table())
	}
	doc.List(slices.Concat(s.Setups(), s.NotTried(), s.Notes()))
}

// findingLines gives findings with at most so many witnesses each.
func findingLines(s *results.Summary, findings []results.Finding, witnesses int) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, s.Phrase(f.Text))
		for _, witness := range f.Witnesses[:min(witnesses, len(f.Witnesses))] {
			lines = append(lines, "  "+witness.Summary)
			for _, line := range witness.Lines {
				lines = append(lines, "    "+line)
			}
		}
	}
	return lines
}
