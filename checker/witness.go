package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lockbench/history"
	"lockbench/history/track"
)

const (
	// maxFaultLines leaves room for the story in a witness of nine lines.
	maxFaultLines = 3
	maxSpans      = 12
)

// story is what a rule has to tell of one violation.
type story struct {
	summary string
	key     *track.Key
	// from and to bound the violation itself.
	from, to int64
	spans    []Span
	// moments may be in any order, and the lines of the moral follow them.
	moments []moment
	moral   []string
}

// moment is one line of a story.
type moment struct {
	at   track.Stamp
	what string
}

func (s *scope) witness(so story, faults []*track.Disturbance) Witness {
	return Witness{
		Summary: so.summary, Key: so.key.Name, StartNS: so.from, EndNS: so.to, Spans: so.spans,
		Lines: slices.Concat(s.narrate(so.moments), so.moral, s.faultLines(faults, so.from)),
	}
}

func (s *scope) holding(h *track.Hold) Span {
	return Span{Worker: s.name(h.Owner), Holding: true, StartNS: h.Start.Time, EndNS: min(h.End.Time, s.Now.Time), Token: h.Token}
}

func (s *scope) waiting(worker int, from, to int64) Span {
	return Span{Worker: s.name(worker), StartNS: from, EndNS: to}
}

// side says how a read/write lock is held, to follow "it".
func (s *scope) side(h *track.Hold) string {
	switch {
	case !s.model.HasModes:
		return ""
	case h.Reads:
		return " to read"
	}
	return " to write"
}

func (s *scope) grantMoment(h *track.Hold) moment {
	what := s.who(h.Owner) + " is granted it" + s.side(h)
	if h.Token != 0 {
		what += fmt.Sprint(" with token ", h.Token)
	}
	return moment{h.Start, what}
}

// holdMoments tells of a hold's grant and its end.
func (s *scope) holdMoments(h *track.Hold) []moment {
	end := moment{h.End, [...]string{
		track.Open: "still holds it", track.HistoryEnded: "still holds it",
		track.Released: "releases it", track.Lost: "is told that it has lost it", track.Crashed: "crashes",
		track.Unlogged: "has logged no end to its hold", track.Regranted: "is granted it again",
	}[h.How]}
	if h.End.Time == track.Never {
		end.at = s.Now
	}
	if len(h.Freezes) > 0 {
		end.what = "was frozen, and " + end.what
	}
	end.what = s.who(h.Owner) + " " + end.what
	return []moment{s.grantMoment(h), end}
}

func compareStamps(a, b track.Stamp) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

// narrate puts moments in order, with enough decimals to tell them apart.
func (s *scope) narrate(moments []moment) (lines []string) {
	slices.SortStableFunc(moments, func(a, b moment) int { return compareStamps(a.at, b.at) })
	decimals := 3
	for i := 1; i < len(moments); i++ {
		for a, b := moments[i-1].at.Time, moments[i].at.Time; a != b && clock(a, decimals) == clock(b, decimals); {
			decimals += 3
		}
	}
	for _, m := range moments {
		width := len(clock(moments[len(moments)-1].at.Time, decimals))
		lines = append(lines, fmt.Sprintf("%*s  %s (%s)", width, clock(m.at.Time, decimals), m.what, s.where(m.at)))
	}
	return lines
}

// faultsAround returns the faults in force at some time from one to another or, if
// there are none, the last one before. The latest comes first.
func (s *scope) faultsAround(from, to int64) []*track.Disturbance {
	if during := slices.Collect(s.During(history.Fault, from+1, to)); len(during) > 0 {
		return during[:min(len(during), maxFaultLines)]
	}
	for before := range s.During(history.Fault, track.LongAgo, to) {
		return []*track.Disturbance{before}
	}
	return nil
}

func (s *scope) faultLines(faults []*track.Disturbance, from int64) (lines []string) {
	if len(faults) == 0 {
		return []string{"no fault was in force"}
	}
	for _, d := range faults {
		label, until := "fault in force", "on"
		if d.End != track.Never {
			until = "to " + clock(d.End, 3)
		}
		if d.End <= from {
			label = "last fault"
		}
		about := []string{printable(d.Fault.Name(), nameWidth)}
		if victim, hitsOne := d.Fault.Victim(); hitsOne && s.Trial.Client(victim) != "" {
			about = append(about, "on", s.who(victim))
		} else if d.Fault.Target != "" {
			about = append(about, "on", printable(d.Fault.Target, nameWidth))
		}
		if detail := printable(d.Fault.Step, nameWidth); d.Fault.IsAimed() {
			about = append(about, "at", detail)
		} else if detail != "" {
			about = append(about, "("+detail+")")
		}
		lines = append(lines, fmt.Sprintf("%s: %s, from %s %s", label, strings.Join(about, " "), clock(d.Start, 3), until))
	}
	return lines
}
