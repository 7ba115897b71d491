package trend

import (
	"fmt"
	"slices"

	"lockbench/results/compare"
	"lockbench/results/internal/words"
)

// baseline is how many runs of a series are kept from before Since, without which
// a step at the first run after it could not show.
const baseline = 20

func (t *Trend) judgeLock(l *lock) {
	t.judgeSpoilt(l.name, l.stray, false)
	setups := l.series
	if len(setups) == 0 {
		return
	}
	current := slices.MaxFunc(setups, func(a, b *Series) int { return a.latest().Started.Compare(b.latest().Started) })
	for i, s := range setups {
		if len(setups) > 1 {
			s.Name += fmt.Sprintf(" (set-up %d)", i+1)
		}
		if i > 0 {
			s.noteApart(setups[i-1])
		}
	}
	// A regression could hide where the current series took over from another.
	replaced := func(s *Series) bool {
		return len(s.Runs) >= shortest && s.latest().Started.Before(current.Runs[0].Started)
	}
	if i := slices.IndexFunc(setups, replaced); i >= 0 && t.counts(current.Runs[0]) {
		t.doubt("%s cannot be compared with the runs of %s before it. To judge it alone, give a --since after %s.",
			current.Name, setups[i].Name, When(current.Runs[0].Started))
	}
	for _, s := range setups {
		t.judgeSpoilt(s.Name, s.spoilt, true)
		if first := slices.IndexFunc(s.Runs, t.counts); first >= 0 {
			s.Runs = s.Runs[max(first-baseline, 0):]
			t.judgeSeries(s, s == current)
		}
	}
}

// counts reports whether a run is one of those that the question is about.
func (t *Trend) counts(p Point) bool { return !p.Started.Before(t.Since) }

// judgeSpoilt keeps older runs from passing in the place of a latest one that was left out, if there is one.
func (t *Trend) judgeSpoilt(name string, p *Point, passedBefore bool) {
	switch {
	case p == nil || !t.counts(*p):
	case p.flaw() == violation && passedBefore:
		t.fail("%s has a violation in its latest run, %s.", name, p.Name())
	default:
		t.doubt("The latest run of %s is left out, %s: %s.", name, p.flaw(), p.Name())
	}
}

func (t *Trend) judgeSeries(s *Series, current bool) {
	t.Series = append(t.Series, s)
	s.noteChanges()
	enough := len(s.Runs) >= fewestRuns
	if !enough {
		list := &s.Notes // a set-up that was given up is no reason to doubt the lock
		if current {
			list = &t.Doubts
		}
		*list = append(*list, fmt.Sprintf("%s has %s; it takes %d to tell a step.", s.Name, words.Plural(len(s.Runs), "run"), fewestRuns))
	}
	var failures, doubts groups
	for _, rule := range compare.Rules() {
		j := t.newJudge(s, rule)
		if j == nil {
			continue
		}
		f := j.figure()
		s.Figures = append(s.Figures, f)
		if !enough {
			continue
		}
		if what, change := j.regression(); what != "" {
			f.Outcome = compare.Regression
			failures.add(what, rule.Label+" "+words.Signed(change))
		} else if doubt := j.doubt(); doubt != "" {
			doubts.add(doubt, rule.Label)
		} else if f.Outcome = compare.Same; j.better() {
			f.Outcome = compare.Better
		}
	}
	s.noteLoad()
	for _, r := range failures {
		t.fail("%s %s: %s.", s.Name, r.text, words.List(r.items))
	}
	for _, r := range doubts {
		t.doubt("%s, %s: %s.", s.Name, words.List(r.items), r.text)
	}
}

// groups gather the items of which the same is to be said.
type groups []group

type group struct {
	text  string
	items []string
}

func (list *groups) add(text, item string) {
	i := slices.IndexFunc(*list, func(r group) bool { return r.text == text })
	if i < 0 {
		i, *list = len(*list), append(*list, group{text: text})
	}
	(*list)[i].items = append((*list)[i].items, item)
}
