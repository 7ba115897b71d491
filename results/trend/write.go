package trend

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"lockbench/results"
	"lockbench/results/internal/words"
)

// shownRuns is how many of the latest runs a terminal's table has.
const shownRuns = 5

// WriteJSON writes the trend as JSON.
func (t *Trend) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(t)
}

// WriteText writes the trend for a terminal.
func (t *Trend) WriteText(w io.Writer, style results.Style) error {
	page := &words.Page{Color: style.Color, Width: style.Width}
	sentences := func(list []string) {
		page.Gap()
		for _, sentence := range list {
			page.Paragraph("", "  ", sentence)
		}
	}
	for _, s := range t.Series {
		page.Gap()
		page.Paragraph("bold", "  ", s.Name+": "+s.Extent())
		if len(s.Runs) > 1 {
			page.Grid(t.chart(s, min(cmp.Or(style.Width, words.DefaultWidth), words.DefaultWidth)))
			page.Gap()
		}
		runs := s.RunTable(shownRuns)
		if !page.Fits(runs) { // the chart and the verdict have the steps too
			for _, row := range runs.Rows {
				if last := &row[len(row)-1]; *last != "" {
					*last = stepMark
				}
			}
		}
		page.Grid(runs)
		sentences(s.Notes)
	}
	for _, list := range [][]string{append(t.Omissions(), t.Notes...), t.Doubts, t.Failures} {
		sentences(list)
	}
	page.Gap()
	page.Verdict(string(t.Verdict), t.Sentence())
	_, err := io.WriteString(w, page.String())
	return err
}

// WriteMarkdown writes the trend for the summary of a CI job.
func (t *Trend) WriteMarkdown(w io.Writer) error {
	var doc words.Markdown
	doc.Verdict("lockbench trend", string(t.Verdict), t.Sentence())
	doc.List(slices.Concat(t.Failures, t.Doubts))
	for _, s := range t.Series {
		doc.Heading(s.Name + ": " + s.Extent())
		doc.Grid(s.FigureTable())
		doc.List(s.Notes)
	}
	doc.List(append(t.Omissions(), t.Notes...))
	_, err := io.WriteString(w, doc.String())
	return err
}

const stepMark = "▲"

// chart is the table of figures, with a sparkline beside each name and a mark below each step.
func (t *Trend) chart(s *Series, width int) words.Grid {
	const label, rest, narrowest = "%-9s%s", 42, 10
	table, columns := s.FigureTable(), min(len(s.Runs), max(width-rest, narrowest))
	grid := words.Grid{Header: table.Header}
	for i, f := range s.Figures {
		row := table.Rows[i]
		row[0] = fmt.Sprintf(label, row[0], t.sparkline(s, f, columns))
		grid.Rows = append(grid.Rows, row)
		if len(f.Steps) > 0 {
			marks, below := slices.Repeat([]string{" "}, columns), make([]string, len(row))
			for _, step := range f.Steps {
				marks[step.Index*columns/len(s.Runs)] = stepMark
			}
			below[0] = fmt.Sprintf(label, "", strings.TrimRight(strings.Join(marks, ""), " "))
			grid.Rows = append(grid.Rows, below)
		}
	}
	return grid
}

// sparkline draws the median of each column's runs. Its height is at least twice the
// threshold, so that a steady figure looks steady.
func (t *Trend) sparkline(s *Series, f *Figure, columns int) string {
	values := make([][]float64, columns)
	for i, p := range s.Runs {
		if column := i * columns / len(s.Runs); p.Has(f) {
			values[column] = append(values[column], p.Values[f.Metric])
		}
	}
	logs, low, high := make([]float64, columns), math.Inf(1), math.Inf(-1)
	for i := range values {
		if len(values[i]) > 0 {
			logs[i] = results.Median(f.Rule.Logs(values[i]))
			low, high = min(low, logs[i]), max(high, logs[i])
		}
	}
	bars, line := []rune("▁▂▃▄▅▆▇█"), slices.Repeat([]rune{'·'}, columns)
	middle, height := (low+high)/2, max(high-low, 2*t.Threshold)
	for i := range values {
		if len(values[i]) > 0 {
			line[i] = bars[int(math.Round(((logs[i]-middle)/height+0.5)*float64(len(bars)-1)))]
		}
	}
	return string(line)
}
