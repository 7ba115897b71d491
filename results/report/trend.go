package report

import (
	"fmt"
	"io"
	"math"

	"lockbench/results/internal/words"
	"lockbench/results/trend"
)

const (
	// mostMarkers is how many runs of a chart can each have one and be told apart.
	mostMarkers = 60
	// mostListed is how many of a series' latest runs its table has. The JSON has all.
	mostListed = 200
)

type trendPage struct {
	*trend.Trend
	Reason   string
	Sections []trendSection
}

type trendSection struct {
	*trend.Series
	Charts []*chart
	// Steps has the runs on both sides of each step, and Listed the latest too.
	Steps, Listed words.Grid
}

// WriteTrend writes a page with a chart of each figure over the runs.
func WriteTrend(w io.Writer, t *trend.Trend) error {
	p := trendPage{Trend: t, Reason: words.Capital(t.Sentence())}
	for _, s := range t.Series {
		section := trendSection{Series: s, Listed: s.RunTable(mostListed)}
		for _, f := range s.Figures {
			if len(s.Runs) > 1 {
				section.Charts = append(section.Charts, trendChart(t, s, f))
			}
			if len(f.Steps) > 0 && section.Steps.Rows == nil {
				section.Steps = s.RunTable(0)
			}
		}
		p.Sections = append(p.Sections, section)
	}
	return render(w, "trend.html", func(text string) string { return text }, p)
}

func trendChart(t *trend.Trend, s *trend.Series, f *trend.Figure) *chart {
	n, names := len(s.Runs), s.ShortNames()
	x := &scale{low: -0.5, high: float64(n) - 0.5}
	const ticks = 4
	layout := "Jan 2"
	if s.Runs[n-1].Started.Sub(s.Runs[0].Started).Hours() < 48 {
		layout = "15:04"
	}
	for i := 0; i < n; i += max((n+ticks-2)/ticks, 1) {
		x.mark(float64(i), s.Runs[i].Started.Local().Format(layout))
	}

	c := &chart{Title: f.Rule.Label, Caption: "Lower is better.", X: x}
	if f.Rule.HigherIsBetter {
		c.Caption = "Higher is better."
	}
	runs, levels := series{name: "runs"}, series{name: "levels"}
	for i, run := range s.Runs {
		p := point{x: float64(i), y: math.NaN()}
		if run.Has(f) {
			if p.y = run.Values[f.Metric]; n <= mostMarkers {
				p.title = fmt.Sprintf("%s, %s: %s", run.Name(), trend.When(run.Started), f.Rule.Format(p.y))
			}
		}
		runs.points = append(runs.points, p)
		if i > 0 && s.Runs[i-1].Started.Before(t.Since) && !run.Started.Before(t.Since) {
			c.Bands = append(c.Bands, x.band(x.low, float64(i)-0.5, "unmeasured", "before "+trend.When(t.Since)))
		}
	}
	for _, l := range f.Levels {
		levels.points = append(levels.points,
			point{x: float64(l.First) - 0.5, y: l.Median}, point{x: float64(l.Last) + 0.5, y: l.Median}, point{y: math.NaN()})
	}
	var steps []string
	for _, step := range f.Steps {
		change, class := words.Signed(step.Delta.Estimate)+" at ", "better"
		if step.Worse {
			class = "worse"
		}
		steps = append(steps, change+names[step.Index])
		c.Bands = append(c.Bands, x.band(float64(step.Index)-0.5, float64(step.Index)+0.5, class, change+step.Run.Name()))
	}
	if len(steps) > 0 {
		c.Caption += " Stepped " + words.List(steps) + "."
	}
	all := []series{runs, levels}
	_, high := extent(all)
	c.Y = fromZero(high, round(f.Rule.Format))
	return c.draw(all)
}
