package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"lockbench/trial"
	"lockbench/verify"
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
	line, news := label(p.Trial, p.Trials, p.Name), p.Stage
	if p.Stage == "" {
		planned := " of " + p.Duration.String()
		if p.Elapsed > p.Duration {
			planned = ", finishing its faults"
		}
		line += fmt.Sprintf("%.1fs%s  %d acquisitions  ", p.Elapsed.Seconds(), planned, p.Acquisitions)
		if news = "no fault"; len(p.Faults) > 0 {
			news = "fault: " + strings.Join(p.Faults, ", ")
		}
	} else if len(p.Faults) > 0 {
		news += "  fault: " + strings.Join(p.Faults, ", ")
	}
	d.print(p.Name, line+news, news)
}

// showSearch takes only a new stage or finding for news, since the other counts never rest.
func (d *display) showSearch(p verify.Progress) {
	line := label(p.Lock, p.Locks, p.Name) + p.Stage
	if p.Scripts > 0 {
		line += "  " + count(p.Scripts, "script")
		if p.ToEnumerate > 0 {
			line += fmt.Sprintf(", %d%% enumerated", 100*p.Enumerated/p.ToEnumerate)
		}
		line += ", " + count(p.Findings, "finding")
	}
	d.print(p.Name, line, fmt.Sprint(p.Stage, p.Findings))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// label begins a line about the nth of so many, or about none of them if n is 0.
func label(n, of int, name string) string {
	if n == 0 {
		return name + "  "
	}
	return fmt.Sprintf("[%d/%d] %s  ", n, of, name)
}

func (d *display) print(name, line, news string) {
	if width := terminalWidth(d.w); width > 0 {
		fmt.Fprint(d.w, eraseLine, text.Snip(line, width-1, "…"))
		return
	}
	since, about := time.Since(d.at), name+" "+news
	if !strings.HasPrefix(d.last, name+" ") || about != d.last && since >= plainSoonest || since >= plainLatest {
		d.last, d.at = about, time.Now()
		fmt.Fprintln(d.w, line)
	}
}

func (d *display) clear() {
	if terminalWidth(d.w) > 0 {
		fmt.Fprint(d.w, eraseLine)
	}
}
