package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxFaultLines leaves room for the story in a witness of nine lines.
const maxFaultLines = 3

// moment is one line of a witness's story.
type moment struct {
	at   stamp
	what string
}

func (c *Checker) summary(kind suspicion, s *suspect) string {
	a, b, key := c.who(s.a.worker), c.who(s.b.worker), quote(s.key.name)
	switch kind {
	case overlap:
		return fmt.Sprintf("%s was granted %s while %s held it", b, key, a)
	case badToken:
		return fmt.Sprintf("%s was granted %s with token %d, after %s with token %d", b, key, s.b.token, a, s.a.token)
	case lostUpdate:
		return fmt.Sprintf("%s would overwrite an update that %s made under %s", b, a, key)
	case hang:
		return fmt.Sprintf("%s wanted %s, and nobody held it for over %v", b, key, length(c.bound()))
	default:
		return fmt.Sprintf("%s was overtaken on %s by %s, which asked %v later", a, key, b, length(s.to-s.from))
	}
}

func (c *Checker) witness(kind suspicion, s *suspect) Witness {
	w := Witness{Summary: c.summary(kind, s), Key: s.key.name, StartNS: s.from, EndNS: s.to}
	a, b := &s.a, &s.b
	var story []moment
	var moral string
	var hints []string
	switch kind {
	case overlap, lostUpdate:
		w.StartNS, w.EndNS = max(a.start.time, b.start.time), min(a.knownUntil(), b.knownUntil())
		w.EndNS = max(w.StartNS, w.EndNS)
		w.Spans = []Span{c.span(a, true), c.span(b, true)}
		story = slices.Concat(c.tell(a), c.tell(b))
		moral = fmt.Sprintf("both believed that they held it for %v", length(w.EndNS-w.StartNS))
		if kind == lostUpdate {
			moral = fmt.Sprintf("%s read before %s wrote, and no higher token stops its write", c.who(b.worker), c.who(a.worker))
		}
	case badToken:
		a.end, b.end = a.start, b.start // only their grants are known
		w.Spans = []Span{c.span(a, true), c.span(b, true)}
		story = []moment{c.granted(a), c.granted(b)}
		moral = "a token must be higher than that of the grant before it"
	case hang:
		w.EndNS = b.end.time
		if a.how != stillOpen {
			w.Spans, story = []Span{c.span(a, true)}, c.tell(a)
		}
		w.Spans = append(w.Spans, c.span(b, false))
		if s.failure != nil {
			hints = []string{"its last attempt ended in: " + printable(s.failure.Error, 64)}
		}
		story = append(story, moment{b.start, c.who(b.worker) + " asks"}, moment{b.end, c.who(b.worker) + " still wants it"})
		moral = fmt.Sprintf("it was free, with no fault in force, from %s on", clock(s.from, 3))
	default:
		w.EndNS = b.end.time
		w.Spans = []Span{c.span(a, false), c.span(b, false)}
		story = []moment{
			{a.start, c.who(a.worker) + " asks"}, {b.start, c.who(b.worker) + " asks"}, {b.end, c.who(b.worker) + " is granted it"},
		}
		moral = c.who(a.worker) + " was still waiting"
	}
	w.Lines = slices.Concat(c.narrate(story), hints, []string{moral}, faultLines(c.faults.during(w.StartNS, w.EndNS), w.StartNS))
	return w
}

func (c *Checker) span(t *tenure, holding bool) Span {
	return Span{Worker: c.name(t.worker), Holding: holding, StartNS: t.start.time, EndNS: t.end.time, Token: t.token}
}

func (c *Checker) granted(t *tenure) moment {
	if t.token == 0 {
		return moment{t.start, c.who(t.worker) + " is granted it"}
	}
	return moment{t.start, fmt.Sprintf("%s is granted it with token %d", c.who(t.worker), t.token)}
}

func (c *Checker) tell(t *tenure) []moment {
	end := [...]string{
		stillOpen: "resumes from its freeze, and writes", released: "releases it", lost: "is told that it has lost it",
		crashed: "crashes", suspended: "is frozen", historyEnded: "still holds it", unlogged: "has logged no end to its hold",
	}[t.how]
	if t.frozen && t.how != stillOpen {
		end = "was frozen, and " + end
	}
	return []moment{c.granted(t), {t.end, c.who(t.worker) + " " + end}}
}

// narrate puts moments in order, with enough decimals to tell them apart.
func (c *Checker) narrate(story []moment) (lines []string) {
	slices.SortStableFunc(story, func(a, b moment) int {
		return cmp.Or(cmp.Compare(a.at.time, b.at.time), cmp.Compare(a.at.line, b.at.line))
	})
	decimals := 3
	for i := 1; i < len(story); i++ {
		for a, b := story[i-1].at.time, story[i].at.time; a != b && clock(a, decimals) == clock(b, decimals); {
			decimals += 3
		}
	}
	width := len(clock(story[len(story)-1].at.time, decimals))
	for _, m := range story {
		lines = append(lines, fmt.Sprintf("%*s  %s (%s)", width, clock(m.at.time, decimals), m.what, c.where(m.at)))
	}
	return lines
}

func faultLines(faults []fault, from int64) (lines []string) {
	if len(faults) == 0 {
		return []string{"no fault was in force"}
	}
	for _, f := range faults[:min(len(faults), maxFaultLines)] {
		label, until := "fault in force", "on"
		if f.end != 0 {
			until = "to " + clock(f.end, 3)
			if f.end <= from {
				label = "last fault"
			}
		}
		about := []string{printable(f.Name(), nameWidth)}
		if f.Target != "" {
			about = append(about, "on", printable(f.Target, nameWidth))
		}
		if f.Step != "" {
			about = append(about, "at", printable(f.Step, nameWidth))
		}
		lines = append(lines, fmt.Sprintf("%s: %s, from %s %s", label, strings.Join(about, " "), clock(f.start, 3), until))
	}
	return lines
}
