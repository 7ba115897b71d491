package results

import (
	"slices"
	"strings"

	"lockbench/history"
	"lockbench/results/internal/words"
)

// WithUnclosed notes the plays whose clients were left behind, if there were any.
func (t Trial) WithUnclosed(plays int) Trial {
	if plays = min(plays, t.Scripts); plays > 0 { // lanes also make a play of their own
		t.Notes = append(slices.Clip(t.Notes), "The clients of "+words.Plural(plays, "play")+
			" did not close in time, and were left behind: a call ignores its context, or Close hangs.")
	}
	return t
}

// HangLines say what the servers held and where goroutines waited, if the play ended with the
// lock stuck. They quote the user's text, which is still to be made printable.
func (p *Play) HangLines() (lines []string) {
	if p == nil || p.Hang == nil {
		return nil
	}
	h := p.Hang
	for _, store := range h.Servers {
		lines = append(lines, storeLines(h, store)...)
	}
	lines = append(lines, stackLines(h.Goroutines)...)
	if lines = append(lines, h.Notes...); len(lines) == 0 {
		return nil
	}
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return slices.Insert(lines, 0, "Stuck at the end: "+few(h.Stuck))
}

// stackLines gives a call a line for each frame, and any other goroutine one line.
func stackLines(stacks []history.Stack) (lines []string) {
	var heading string
	for _, stack := range stacks {
		if stack.Call {
			lines = append(lines, "The call made by "+few(stack.Clients)+" waits in:")
			for _, frame := range stack.Frames {
				lines = append(lines, "  "+frame)
			}
			continue
		}
		if next := "Goroutines started for " + few(stack.Clients) + " wait in:"; next != heading {
			heading, lines = next, append(lines, next)
		}
		lines = append(lines, "  "+strings.Join(stack.Frames, " < "))
	}
	return lines
}

func storeLines(h *history.Hang, store history.Store) []string {
	where := "Under the prefix, on " + few(store.Nodes)
	if len(store.Entries) == 0 {
		return []string{where + ", there is nothing."}
	}
	lines, shorten := []string{where + ":"}, strings.NewReplacer(h.Prefix, "PREFIX").Replace
	for _, e := range store.Entries {
		lines = append(lines, "  "+shorten(e.Name), "    "+shorten(describeEntry(h, e)))
	}
	if store.More {
		lines = append(lines, "  and more")
	}
	return lines
}

func describeEntry(h *history.Hang, e history.Entry) string {
	text := e.About
	switch {
	case e.Replaced:
		text += ", of an earlier session of " + e.Client + " (" + e.Session + ")"
	case e.Client != "" && !slices.Contains(h.Stuck, e.Client):
		text += ", of " + e.Client + ", who is not waiting (session " + e.Session + ")"
	case e.Client != "":
		text += ", of " + e.Client + " (session " + e.Session + ")"
	case e.Session != "":
		text += " (session " + e.Session + ")"
	}
	if e.TTLNS > 0 {
		text += ", expires within " + words.Duration(float64(e.TTLNS))
	}
	if e.Value != "" {
		text += ": " + e.Value
	}
	return text
}

// few lists names, and counts them where there is a crowd.
func few(names []string) string {
	const most = 5
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), words.Plural(len(names)-most+1, "other"))
	}
	return words.List(names)
}

func writeHang(page *words.Page, p *Play) {
	if lines := p.HangLines(); len(lines) > 0 {
		page.Gap()
		for _, line := range lines {
			page.Line("  " + line)
		}
		page.Gap()
	}
}

// rewriteHang changes the user's texts in a copy.
func rewriteHang(h *history.Hang, change func(string) string) *history.Hang {
	if h == nil {
		return nil
	}
	// The change is to what a sentence quotes, and these are quotations from their first letter.
	changeQuoted := func(text string) string { return strings.TrimPrefix(change(": "+text), ": ") }
	h = new(*h)
	h.Notes, h.Servers = rewriteEach(h.Notes, change), slices.Clone(h.Servers)
	for i := range h.Servers {
		entries := slices.Clone(h.Servers[i].Entries)
		for j, e := range entries {
			entries[j].Name, entries[j].Value = changeQuoted(e.Name), changeQuoted(e.Value)
		}
		h.Servers[i].Entries = entries
	}
	return h
}
