package results

import (
	"fmt"
	"io"
	"slices"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Style says what a terminal can show. Its zero value suits a pipe.
type Style struct {
	Color bool
	// Width is in columns; 0 means 100.
	Width int
}

// WriteText writes a run's outcome for a terminal. The verdict and the command
// that repeats the run come last, where the eye falls.
func WriteText(w io.Writer, s *Summary, style Style) error {
	s.settle()
	page := &words.Page{Color: style.Color, Width: style.Width}
	switch {
	case s.IsAnswer():
		writeAnswers(page, s)
	case s.IsSearch():
		writeSearch(page, s)
	case s.IsReplay():
		writeReplay(page, s)
	default:
		writeRun(page, s)
	}
	page.Gap()
	page.Verdict(string(s.Verdict), s.Sentence())
	if s.Command != "" {
		page.Line("Repeat with: " + s.Command)
	}
	_, err := io.WriteString(w, page.String())
	return err
}

func writeRun(page *words.Page, s *Summary) {
	if len(s.Trials) > 0 {
		writeTable(page, s)
	}
	writeLines(page, s.Setups())
	writeFaults(page, s)
	writeLines(page, append(s.NotTried(), s.Notes()...))
	for _, r := range s.Rows() {
		// One repeat is enough to tell the story; the report has the others.
		if t := r.Telling(); t != nil {
			writeFindings(page, t, r.alike(t))
		}
	}
}

func writeReplay(page *words.Page, s *Summary) {
	accounts := s.Accounts()
	for _, a := range accounts {
		page.Gap()
		page.Paragraph("bold", "  ", a.Title)
		page.Gap()
		page.Drawing(a.Shown.Diagram)
		page.Gap()
		writeEach(page, a.Shown.Findings())
		writeHang(page, a.Shown)
		page.Paragraph("faint", "    ", "  in the run's folder: "+a.Shown.History)
		page.Paragraph(string(a.Verdict()), "    ", "  "+a.Count)
	}
	// The count of a lone script has been told.
	if len(s.Trials[0].Played) > 1 {
		for _, table := range s.Tables() {
			page.Gap()
			page.Grid(table)
		}
	}
	writeLines(page, append(s.Setups(), s.Notes()...))
}

// WriteTrialText writes one trial's findings as plain text, for a test's log.
func WriteTrialText(w io.Writer, t Trial) error {
	s, page := &Summary{}, &words.Page{}
	s.Add(t)
	page.Verdict(string(s.Verdict), s.Sentence())
	writeFindings(page, &t, "")
	writeFaults(page, s)
	writeLines(page, s.Notes())
	_, err := io.WriteString(w, page.String())
	return err
}

func writeTable(page *words.Page, s *Summary) {
	grid := s.Table()
	if !page.Fits(grid) {
		grid = s.table(false)
	}
	page.Grid(grid)
	page.Gap()
	page.Paragraph("faint", "", s.Legend())
}

func writeLines(page *words.Page, lines []string) {
	page.Gap()
	for _, line := range lines {
		page.Paragraph("", "  ", line)
	}
}

func writeFaults(page *words.Page, s *Summary) {
	for _, o := range s.Ordeals() {
		page.Gap()
		page.Paragraph("", "  ", o.Lock+": "+o.Sentence)
		table := o.Table()
		table.Indent = "  "
		page.Grid(table)
	}
}

// alike says how many of the repeats share the verdict of one.
func (r Row) alike(one *Trial) string {
	if len(r) == 1 {
		return ""
	}
	alike := slices.DeleteFunc(slices.Clone(r), func(t *Trial) bool { return t.Verdict != one.Verdict })
	return fmt.Sprintf(", as in %d of %d repeats", len(alike), len(r))
}

// Title names a trial exactly: its lock, its workers, its seed and its folder.
func (t *Trial) Title() string {
	title := t.Name()
	if t.Scripted() {
		return title
	}
	if t.Repeat > 0 {
		title += fmt.Sprint(", seed ", t.Seed)
	}
	if t.Dir != "" {
		title += " (" + t.Dir + ")"
	}
	return title
}

func writeFindings(page *words.Page, t *Trial, suffix string) {
	findings := t.Findings()
	if len(findings) == 0 {
		return
	}
	page.Gap()
	page.Paragraph("bold", "  ", t.Title()+": "+string(t.Verdict)+suffix)
	writeEach(page, findings)
}

func writeEach(page *words.Page, findings []Finding) {
	for _, f := range findings {
		tone := f.Verdict
		if tone == checker.Pass {
			tone = ""
		}
		page.Paragraph(string(tone), "  ", "  "+f.Text)
		if len(f.Witnesses) > 0 {
			page.Paragraph("", "    ", "    "+f.Witnesses[0].Summary)
			for _, line := range f.Witnesses[0].Lines {
				page.Paragraph("", "        ", "      "+line)
			}
		}
	}
}
