package diagram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"lockbench/history"
	"lockbench/results/internal/words"
)

// row is one line of a diagram: a step, a sentence or an arrow, or a step and either.
type row struct {
	step string
	time int64
	// lines has how each column's line looks, and then the servers'.
	lines  []line
	column *column
	text   string
	arrow  *arrow
	// count is how many alike it stands for, the last of them at until.
	count int
	until int64
}

func (r *row) isBare() bool { return r.text == "" && r.arrow == nil }

// line is how a client's or the servers' line looks in one row.
type line string

const (
	idle           line = "│"
	waiting        line = "┊"
	holding        line = "█"
	frozenHolder   line = "▓"
	severalHolders line = "║"
	afflicted      line = "░"
	dead           line = " "
)

// crossed is how a line looks where an arrow passes it.
var crossed = map[line]line{idle: "┼", dead: "─"}

var meanings = []struct {
	line
	meaning string
}{
	{holding, "holds"}, {severalHolders, "several hold"}, {waiting, "waits"},
	{frozenHolder, "holds, frozen"}, {afflicted, "frozen or hit"},
}

func (d *drawing) lines() []line {
	var lines []line
	for _, c := range d.columns {
		lines = append(lines, c.line())
	}
	for _, f := range d.faults {
		if f.onServers {
			return append(lines, afflicted)
		}
	}
	return append(lines, idle)
}

func (c *column) line() line {
	phases := map[history.Phase]int{}
	for _, member := range c.clients {
		phases[member.phase]++
	}
	switch first, holders := c.clients[0], phases[history.Holding]; {
	case first.dead:
		return dead
	case first.frozen && holders > 0:
		return frozenHolder
	case first.frozen:
		return afflicted
	case holders > 1:
		return severalHolders
	case holders > 0:
		return holding
	case phases[history.Waiting] > 0:
		return waiting
	}
	return idle
}

// line is how the column with this index looks. One that came to light later was idle.
func (r *row) line(column int) line {
	if column >= len(r.lines)-1 {
		return idle
	}
	return r.lines[column]
}

const (
	widestStep = 26
	// The gap between the clients' lines and the servers' narrows, so that a usual
	// note ends within a narrow terminal.
	widestGap, narrowestGap   = 30, 22
	usualNote, narrowTerminal = len("|  delivered 1.25s late"), 80
)

// layout has the widths that all rows share.
type layout struct {
	step, time, gap int
	// shown are the indexes of the columns that matter.
	shown      []int
	columns    []*column
	namesNodes bool
}

func (d *drawing) layOut() layout {
	l := layout{step: len("step"), time: len(seconds(d.now)), columns: d.columns}
	var nodes []string
	for _, r := range d.rows {
		l.step = max(l.step, text.StringWidth(clip(r.step, widestStep)))
		for i := 0; r.arrow != nil && i < len(r.arrow.nodes); i++ {
			nodes = with(nodes, r.arrow.nodes[i])
		}
	}
	l.namesNodes = len(nodes) > 1
	for i, c := range d.columns {
		if slices.ContainsFunc(d.rows, func(r *row) bool { return r.column == c || r.line(i) != idle }) {
			l.shown = append(l.shown, i)
		}
	}
	l.gap = min(max(narrowTerminal-text.StringWidth(l.head())-usualNote, narrowestGap), widestGap)
	return l
}

// head is the first line, as far as the gap.
func (l layout) head() string {
	head := l.margin("step", "time")
	for _, i := range l.shown {
		head += l.title(i) + "  "
	}
	return head
}

func (d *drawing) render() []string {
	l := d.layOut()
	lines := []string{l.head() + strings.Repeat(" ", l.gap-len("ser")) + "servers"}
	for _, r := range d.rows {
		lines = append(lines, l.margin(r.step, seconds(r.time))+l.body(r))
	}
	lines = append(lines, d.legend()...)
	for i := range lines {
		lines[i] = strings.TrimRight(clip(lines[i], Width), " ")
	}
	return lines
}

// legend explains only what has been drawn.
func (d *drawing) legend() []string {
	var signs []string
	for _, m := range meanings {
		if slices.ContainsFunc(d.rows, func(r *row) bool { return slices.Contains(r.lines, m.line) }) {
			signs = append(signs, string(m.line)+" "+m.meaning)
		}
	}
	if slices.ContainsFunc(d.rows, func(r *row) bool { return r.arrow != nil }) {
		return []string{
			"", strings.Join(append(signs, "<─> request and reply"), "   "),
			"A client's messages count from its last step, and again after one is hit.",
		}
	}
	if len(signs) == 0 {
		return nil
	}
	return []string{"", strings.Join(signs, "   ")}
}

func (l layout) margin(step, time string) string {
	return fmt.Sprintf("%s  %*s  ", text.Pad(clip(step, widestStep), l.step, ' '), l.time, time)
}

func (l layout) title(column int) string { return clip(l.columns[column].name, len("bystander")) }

// body is a row from the first client's line on.
func (l layout) body(r *row) string {
	var body strings.Builder
	a, crossing := r.arrow, false
	for _, i := range l.shown {
		look, fill := r.line(i), strings.Repeat(" ", text.StringWidth(l.title(i))+1)
		if crossing {
			look = cmp.Or(crossed[look], look)
		}
		if starts := a != nil && r.column == l.columns[i] && !a.fallsShort(true); starts || crossing {
			crossing, fill = true, strings.ReplaceAll(fill, " ", "─")
			if starts && (a.reply || a.answered) {
				fill = "<" + strings.TrimPrefix(fill, "─")
			}
		}
		body.WriteString(string(look) + fill)
	}
	servers := string(r.lines[len(r.lines)-1])
	if a != nil {
		return body.String() + a.shaft(r.count, l.gap) + servers + "  " + words.Printable(r.note(l.namesNodes))
	}
	sentence := words.Printable(r.text) + times(r.count)
	if text.StringWidth(sentence) >= l.gap {
		return body.String() + sentence
	}
	return body.String() + text.Pad(sentence, l.gap, ' ') + servers
}

// fallsShort says whether a message does not reach its client, or else the servers.
func (a *arrow) fallsShort(ofClient bool) bool { return a.fate != "" && a.reply == ofClient }

// shaft is the part of an arrow that crosses the gap.
func (a *arrow) shaft(count, gap int) string {
	left, right := "─", "─"
	switch {
	case a.fallsShort(true):
		left = map[history.Fate]string{history.Held: "├", history.Dropped: "x"}[a.fate]
	case a.fallsShort(false):
		right = map[history.Fate]string{history.Held: "┤", history.Dropped: "x"}[a.fate] + "  "
	case !a.reply:
		right = ">"
	}
	room := gap - text.StringWidth(left+right)
	label := clip(strings.Join(a.names, ", "), room-4-text.StringWidth(times(count)))
	label = strings.TrimSpace(label + times(count))
	if label != "" {
		label = " " + label + " "
	}
	rest := room - text.StringWidth(label)
	before := min(rest, (gap-text.StringWidth(label))/2-1)
	return left + strings.Repeat("─", before) + label + strings.Repeat("─", rest-before) + right
}

// times follows what stands for several.
func times(count int) string {
	if count < 2 {
		return ""
	}
	return fmt.Sprint(" ×", count)
}

// clip makes a text printable, and no wider than this.
func clip(s string, width int) string { return text.Snip(words.Printable(s), width, "…") }

// seconds cuts a time short as a witness does, so that the two agree.
func seconds(ns int64) string { return fmt.Sprintf("%d.%03d", ns/1e9, ns%1e9/1e6) }
