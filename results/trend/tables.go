package trend

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// TimeLayout is how the time of a run is written, in the local zone.
const TimeLayout = "2006-01-02 15:04"

// When writes the time of a run.
func When(t time.Time) string { return t.Local().Format(TimeLayout) }

// Sentence gives the reason for the verdict.
func (t *Trend) Sentence() string {
	threshold := strconv.FormatFloat(t.Threshold*100, 'g', 4, 64) + "%"
	switch t.Verdict {
	case checker.Pass:
		return "no lasting regression beyond " + threshold + " was shown" + t.period() + "."
	case checker.Fail:
		return "the runs" + t.period() + " show a regression, at a threshold of " + threshold + "."
	default:
		return "no regression beyond " + threshold + " was shown" + t.period() + ", but none is ruled out."
	}
}

func (t *Trend) period() string {
	if t.Since.IsZero() {
		return ""
	}
	return " since " + When(t.Since)
}

// Omissions has a sentence for each reason for which runs were left out.
func (t *Trend) Omissions() []string {
	var reasons groups
	for _, o := range t.LeftOut {
		name := o.Path
		if strings.Contains(o.Detail, o.Path) {
			name = o.Detail
		} else if o.Detail != "" {
			name += " (" + o.Detail + ")"
		}
		reasons.add(o.Reason, name)
	}
	var sentences []string
	for _, r := range reasons {
		sentences = append(sentences, words.Sentence(fmt.Sprintf("Left out, %s: %s", r.text, some(r.items))))
	}
	return sentences
}

// Extent counts the runs, and says when they were made.
func (s *Series) Extent() string {
	if len(s.Runs) == 1 {
		return "1 run"
	}
	return fmt.Sprintf("%s, %s to %s", words.Plural(len(s.Runs), "run"), When(s.Runs[0].Started), When(s.latest().Started))
}

// FigureTable has a row for each figure, with its first and its last level.
func (s *Series) FigureTable() words.Grid {
	grid := words.Grid{Header: []string{"figure", "at first", "now", "outcome"}}
	for _, f := range s.Figures {
		first, last := f.Levels[0].Median, f.Levels[len(f.Levels)-1].Median
		grid.Rows = append(grid.Rows,
			[]string{f.Rule.Label, f.Rule.Format(first), f.Rule.Format(last), string(f.Outcome)})
	}
	return grid
}

// RunTable has a row for each of the latest runs, and for those on both sides of a step.
func (s *Series) RunTable(latest int) words.Grid {
	grid := words.Grid{Header: []string{"run", "started"}}
	steps := map[int][]string{}
	for _, f := range s.Figures {
		grid.Header = append(grid.Header, f.Rule.Label)
		for _, step := range f.Steps {
			steps[step.Index] = append(steps[step.Index], f.Rule.Label+" "+words.Signed(step.Delta.Estimate))
		}
	}
	grid.Header = append(grid.Header, "step")
	names, gap := s.ShortNames(), false
	for i, p := range s.Runs {
		row := make([]string, len(grid.Header))
		if i < len(s.Runs)-latest && steps[i] == nil && steps[i+1] == nil {
			if row[0] = "…"; !gap {
				grid.Rows, gap = append(grid.Rows, row), true
			}
			continue
		}
		row[0], row[1], row[len(row)-1] = names[i], When(p.Started), strings.Join(steps[i], ", ")
		for j, f := range s.Figures {
			if row[2+j] = words.Unmeasured; p.Has(f) {
				row[2+j] = f.Rule.Format(p.Values[f.Metric])
			}
		}
		grid.Rows, gap = append(grid.Rows, row), false
	}
	return grid
}

// Has reports whether the run measured the figure.
func (p Point) Has(f *Figure) bool {
	_, measured := p.Values[f.Metric]
	return measured
}

// ShortNames names each run by the labels that tell the runs apart, or else by its path.
func (s *Series) ShortNames() []string {
	const longest = 16
	varying := map[string]bool{}
	for _, p := range s.Runs {
		for name, value := range p.Labels {
			varying[name] = varying[name] || value != s.Runs[0].Labels[name] || value != s.latest().Labels[name]
		}
	}
	maps.DeleteFunc(varying, func(_ string, varies bool) bool { return !varies })
	labels, names := slices.Sorted(maps.Keys(varying)), make([]string, len(s.Runs))
	for i, p := range s.Runs {
		names[i] = cmp.Or(p.labelled(labels, longest), filepath.Base(p.Path))
	}
	return names
}
