package words

import (
	"cmp"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// DefaultWidth is the width of text where no terminal gives one, and its limit
// where one does, since long lines are hard to read.
const DefaultWidth = 100

// Page builds text for a terminal. All that is put on it is made printable.
type Page struct {
	strings.Builder
	Color bool
	// Width is that of the terminal, or 0.
	Width int
}

var colors = map[string]text.Colors{
	"pass": {text.FgGreen}, "better": {text.FgGreen},
	"fail": {text.FgRed, text.Bold}, "regression": {text.FgRed, text.Bold},
	"inconclusive": {text.FgYellow},
	"bold":         {text.Bold}, "faint": {text.Faint},
}

// paint colours s in a tone: a verdict, "bold" or "faint". The library's own
// switch for colour reads only the environment, so it is not consulted.
func (p *Page) paint(tone, s string) string {
	if c, known := colors[tone]; known && p.Color {
		return c.EscapeSeq() + s + text.EscapeReset
	}
	return s
}

// Gap leaves one blank line, however often it is called.
func (p *Page) Gap() {
	if p.Len() > 0 && !strings.HasSuffix(p.String(), "\n\n") {
		p.WriteByte('\n')
	}
}

// Line adds a line that must stay in one piece, such as a command.
func (p *Page) Line(s string) { p.WriteString(Printable(s) + "\n") }

// Violation begins the mark of one in a drawing.
const Violation = "✗ "

// Drawing adds lines that would lose their shape if the terminal wrapped them, and
// so are cut to its width. The first is a heading.
func (p *Page) Drawing(lines []string) {
	for i, line := range lines {
		if line = Printable(line); p.Width > 0 {
			line = text.Snip(line, p.Width, "…")
		}
		if before, mark, found := strings.Cut(line, Violation); found {
			line = before + p.paint("fail", Violation+mark)
		} else if i == 0 {
			line = p.paint("faint", line)
		}
		p.WriteString(line + "\n")
	}
}

// Paragraph adds wrapped text in a tone, and indents the lines after the first.
// It never breaks a word, so that paths can be copied.
func (p *Page) Paragraph(tone, indent, s string) {
	width := min(cmp.Or(p.Width, DefaultWidth), DefaultWidth)
	line := ""
	for i, word := range strings.Split(Printable(s), " ") {
		switch {
		case i == 0:
			line = word
		case text.StringWidth(line)+1+text.StringWidth(word) > width:
			p.WriteString(p.paint(tone, line) + "\n")
			line = indent + word
		default:
			line += " " + word
		}
	}
	p.WriteString(p.paint(tone, line) + "\n")
}

// Verdict adds a paragraph such as "PASS: all is well."
func (p *Page) Verdict(verdict, reason string) {
	p.Paragraph(verdict, "  ", strings.ToUpper(verdict)+": "+reason)
}

// Grid is a table whose figures stand between a first and a last column of
// text. The last is coloured if it is a verdict.
type Grid struct {
	Header []string
	Rows   [][]string
	Indent string
}

// Fits reports whether the grid fits the page without wrapping a cell.
func (p *Page) Fits(g Grid) bool { return p.excess(p.render(g, " ", 0)) <= 0 }

func (p *Page) excess(s string) int { return text.LongestLineLen(s) - cmp.Or(p.Width, DefaultWidth) }

// Grid adds a table. To fit the page it closes up its columns, then wraps the first.
func (p *Page) Grid(g Grid) {
	const narrowest = 14
	out := p.render(g, "  ", 0)
	if p.excess(out) > 0 {
		out = p.render(g, " ", 0)
	}
	if excess := p.excess(out); excess > 0 {
		widest := 0
		for _, row := range g.Rows {
			widest = max(widest, text.StringWidth(Printable(row[0])))
		}
		out = p.render(g, " ", max(widest-excess, narrowest))
	}
	p.WriteString(out)
}

func (p *Page) render(g Grid, gutter string, firstWidth int) string {
	t := table.NewWriter()
	t.SetStyle(table.Style{
		Box:     table.BoxStyle{MiddleVertical: gutter},
		Options: table.Options{SeparateColumns: true},
	})
	last := len(g.Header) - 1
	configs := []table.ColumnConfig{{Number: 1, WidthMax: firstWidth}}
	for i := 1; i < last; i++ {
		configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
	}
	t.SetColumnConfigs(configs)
	var header table.Row
	for _, cell := range g.Header {
		header = append(header, p.paint("bold", cell))
	}
	t.AppendHeader(header)
	for _, cells := range g.Rows {
		var row table.Row
		for _, cell := range cells[:last] {
			row = append(row, Printable(cell))
		}
		t.AppendRow(append(row, p.paint(cells[last], Printable(cells[last]))))
	}
	var out strings.Builder
	for line := range strings.Lines(t.Render()) {
		out.WriteString(g.Indent + strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
