package compare

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/internal/words"
)

// WriteJSON writes the comparison as JSON.
func (c *Comparison) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(c)
}

// WriteText writes the comparison for a terminal.
func (c *Comparison) WriteText(w io.Writer, style results.Style) error {
	page := &words.Page{Color: style.Color, Width: style.Width}
	page.Line("old: " + c.Old)
	page.Line("new: " + c.New)
	for _, t := range c.Trials {
		page.Gap()
		page.Paragraph("bold", "  ", t.title())
		page.Grid(t.grid())
	}
	for _, list := range [][]string{c.Notes, c.Doubts, c.Failures} {
		page.Gap()
		for _, sentence := range list {
			page.Paragraph("", "  ", sentence)
		}
	}
	page.Gap()
	page.Verdict(string(c.Verdict), c.sentence())
	_, err := io.WriteString(w, page.String())
	return err
}

// WriteMarkdown writes the comparison for a pull request.
func (c *Comparison) WriteMarkdown(w io.Writer) error {
	var doc words.Markdown
	doc.Verdict("lockbench, "+c.New+" against "+c.Old, string(c.Verdict), c.sentence())
	doc.List(slices.Concat(c.Failures, c.Doubts))
	for _, t := range c.Trials {
		doc.Paragraph(t.title())
		doc.Grid(t.grid())
	}
	doc.List(c.Notes)
	_, err := io.WriteString(w, doc.String())
	return err
}

func (c *Comparison) sentence() string {
	times := func(n float64) string { return strconv.FormatFloat(n*c.Threshold*100, 'g', 4, 64) + "%" }
	threshold := times(1)
	switch c.Verdict {
	case checker.Pass:
		return "no new violation, and no regression beyond " + threshold + " was shown. One of " + times(steadyFigure.slack) +
			" is ruled out, or for p99 of " + times(tailFigure.slack) + "."
	case checker.Fail:
		return "the new side is worse, at a threshold of " + threshold + "."
	default:
		return "no regression beyond " + threshold + " was shown, but none is ruled out."
	}
}

func (t Trial) title() string { return t.Recipe + " with " + words.Plural(t.Workers, "worker") }

func (t Trial) grid() words.Grid {
	grid := words.Grid{Header: []string{"metric", "old", "new", "change", "90% interval", "p", "n", "outcome"}}
	for _, c := range t.Changes {
		estimate, interval, p := words.Unmeasured, words.Unmeasured, words.Unmeasured
		if d := c.Delta; d != nil {
			estimate, interval, p = words.Signed(d.Estimate), words.Signed(d.Low)+" to "+words.Signed(d.High), fmt.Sprintf("%.3f", d.P)
		}
		before, oldCount := c.Old.cell(c.metric)
		after, newCount := c.New.cell(c.metric)
		grid.Rows = append(grid.Rows, []string{
			c.metric.Label, before, after, estimate, interval, p, fmt.Sprintf("%d+%d", oldCount, newCount), string(c.Outcome),
		})
	}
	return grid
}

func (s *Sample) cell(m results.Metric) (text string, count int) {
	switch {
	case s == nil:
		return words.Unmeasured, 0
	case s.spread == "":
		return m.Format(s.Median), s.N
	}
	return m.Format(s.Median) + " ±" + s.spread, s.N
}
