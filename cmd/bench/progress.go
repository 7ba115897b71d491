package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"lockbench/trial"
)

// display shows progress: on a terminal as one line that is redrawn, and
// elsewhere as a plain line now and then.
type display struct {
	w io.Writer
	// last is what the latest plain line was about, and at when it was printed.
	last string
	at   time.Time
}

const (
	eraseLine = "\r\x1b[K"
	// A plain line is printed for news, at most once a second, and without news
	// every ten.
	plainSoonest, plainLatest = time.Second, 10 * time.Second
)

func newDisplay(w io.Writer) *display { return &display{w: w} }

func (d *display) show(p trial.Progress) {
	line, news := p.Name+"  ", p.Stage
	if p.Trial > 0 {
		line = fmt.Sprintf("[%d/%d] %s", p.Trial, p.Trials, line)
	}
	if p.Stage == "" {
		planned := " of " + p.Duration.String()
		if p.Elapsed > p.Duration {
			planned = ", finishing its faults"
		}
		line += fmt.Sprintf("%.1fs%s  %d acquisitions  ", p.Elapsed.Seconds(), planned, p.Acquisitions)
		if news = "no fault"; len(p.Faults) > 0 {
			news = "fault: " + strings.Join(p.Faults, ", ")
		}
	}
	line += news

	if width := terminalWidth(d.w); width > 0 {
		fmt.Fprint(d.w, eraseLine, text.Snip(line, width-1, "…"))
		return
	}
	since, about := time.Since(d.at), p.Name+" "+news
	if !strings.HasPrefix(d.last, p.Name+" ") || about != d.last && since >= plainSoonest || since >= plainLatest {
		d.last, d.at = about, time.Now()
		fmt.Fprintln(d.w, line)
	}
}

func (d *display) clear() {
	if terminalWidth(d.w) > 0 {
		fmt.Fprint(d.w, eraseLine)
	}
}
