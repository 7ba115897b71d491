package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/internal/words"
)

// trialCharts draws one trial: its course over time, its tail and its fairness.
func trialCharts(t *results.Trial, data *results.Charts) (wide, narrow []*chart) {
	wide = overTime(t, data)
	narrow = []*chart{
		percentileChart("Wait by percentile", "From wanting the lock to having it.",
			[]string{"calm", "under faults"}, [][]results.Percentile{data.Calm, data.UnderFaults}),
		fairnessChart(t, data.Grants),
	}
	return drawn(wide), drawn(narrow)
}

func drawn(charts []*chart) []*chart {
	return slices.DeleteFunc(charts, func(c *chart) bool { return c == nil })
}

func overTime(t *results.Trial, data *results.Charts) []*chart {
	length, step := float64(data.EndNS-data.StartNS), float64(data.StepNS)
	if length <= 0 || step <= 0 {
		return nil
	}
	// The axis has the history's own times, as witnesses do, unless those count
	// from some distant moment such as 1970.
	origin := int64(0)
	if data.StartNS < 0 || float64(data.StartNS) > 10*length {
		origin = data.StartNS
	}
	at := func(ns int64) float64 { return float64(ns - origin) }
	x := linear(at(data.StartNS), at(data.EndNS), durationTick)

	rate, waits := []series{{name: "locks/s"}}, []series{{name: "p50"}, {name: "p99"}}
	for i, slice := range data.Slices {
		middle := at(data.StartNS) + (float64(i)+0.5)*step
		// A sliver of a last slice is too short to give a rate.
		if covered := min(step, length-float64(i)*step); covered >= step/2 {
			rate[0].points = append(rate[0].points, point{x: middle, y: float64(slice.Grants) * 1e9 / covered})
		}
		for j, ns := range []int64{slice.P50NS, slice.P99NS} {
			p := point{x: middle, y: float64(ns)}
			if slice.Grants == 0 {
				p.y = math.NaN()
			}
			waits[j].points = append(waits[j].points, p)
		}
	}

	bands := []band{
		x.band(x.low, at(data.FromNS), "unmeasured", "warm-up"),
		x.band(at(data.UntilNS), x.high, "unmeasured", "drain and probe"),
	}
	caption := "Grey is the warm-up, the drain and the probe."
	for _, f := range t.Faults {
		bands = append(bands, x.band(at(f.StartNS), at(f.EndNS), "fault", describe(f)))
	}
	if len(t.Faults) > 0 {
		caption = "Faults are shaded and underlined; around them the nemesis holds workers back. " + caption
	}
	for _, f := range t.Findings() {
		for _, w := range f.Witnesses {
			bands = append(bands, x.band(at(w.StartNS), at(w.EndNS), "violation", w.Summary))
		}
	}
	if t.Verdict == checker.Fail {
		caption += " Dashed boxes are the first violations."
	}
	bands = slices.DeleteFunc(bands, func(b band) bool { return b.Class == "unmeasured" && b.Width == 0 })
	_, fastest := extent(rate)
	low, high := extent(waits)
	return []*chart{
		(&chart{Title: "Locks granted a second", Caption: caption, X: x, Y: fromZero(fastest, numberTick), Bands: bands}).draw(rate),
		(&chart{Title: "Wait, by the time of its grant", X: x, Y: logarithmic(low, high, durationTick), Bands: bands, Legend: true}).draw(waits),
	}
}

// describe tells of a fault in a few words.
func describe(f results.Fault) string {
	text := f.Label()
	for _, detail := range []string{f.Shape, f.Step} {
		if detail != "" {
			text += ", " + detail
		}
	}
	if !f.Confirmed {
		text += " (not confirmed)"
	}
	return text
}

func fairnessChart(t *results.Trial, grants []int64) *chart {
	if len(grants) < 2 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(grants))
	slices.Reverse(sorted)
	c := &chart{
		Title:   "Grants to each worker",
		Caption: "From the best served to the worst: a fair lock gives a flat top.",
		X:       &scale{}, Y: fromZero(float64(sorted[0]), numberTick),
	}
	if f := t.Fairness; f != nil {
		c.Caption += " " + words.Percent(f.OvertakeShare) + " of grants overtook an earlier waiter."
	}
	// With more workers than columns, ranks are sampled evenly, both ends included.
	columns := min(len(sorted), 128)
	width := 100 / percent(columns)
	for i := range columns {
		count := sorted[i*(len(sorted)-1)/(columns-1)]
		c.Columns = append(c.Columns, column{(percent(i) + 0.1) * width, 0.8 * width, c.Y.at(float64(count)), words.Plural(count, "grant")})
	}
	return c
}

// mostLanes bounds the workers and the faults in a witness's timeline.
const mostLanes = 12

// witnessChart draws who held and who waited around a violation.
func witnessChart(w checker.Witness, faults []results.Fault) *lanes {
	if len(w.Spans) == 0 {
		return nil
	}
	at := func(ns int64) float64 { return float64(ns - w.StartNS) }
	// Frame the holds. A long wait before them would squeeze them out of sight.
	low, high := 0.0, max(at(w.EndNS), 1)
	for _, span := range w.Spans {
		if span.Holding {
			low, high = min(low, at(span.StartNS)), max(high, at(span.EndNS))
		}
	}
	pad := (high - low) / 12
	x := linear(low-pad, high+pad, durationTick)
	l := &lanes{
		Caption: "Thick bars are holds and thin ones waits. The dashed box is the violation, and time counts from its start.",
		X:       x, Bands: []band{x.band(0, at(w.EndNS), "violation", w.Summary)},
	}
	for _, span := range w.Spans {
		class, title := "wait", "waits"
		if span.Holding {
			class, title = "hold", "holds"
		}
		title += " for " + words.Duration(float64(span.EndNS-span.StartNS))
		if span.Token != 0 {
			title += fmt.Sprint(" with token ", span.Token)
		}
		l.add(laneLabel(w, span), x.band(at(span.StartNS), at(span.EndNS), class, title))
	}
	for _, f := range faults {
		if at(f.EndNS) >= x.low && at(f.StartNS) <= x.high {
			l.add("fault: "+describe(f), x.band(at(f.StartNS), at(f.EndNS), "fault", describe(f)))
		}
	}
	return l
}

// laneLabel calls a worker as its witness does: a script's clients go by their names alone.
func laneLabel(w checker.Witness, span checker.Span) string {
	if _, err := strconv.Atoi(span.Worker); err != nil && !strings.Contains(w.Summary, "worker ") {
		return span.Worker
	}
	return "worker " + span.Worker
}

func (l *lanes) add(label string, bar band) {
	i := slices.IndexFunc(l.Lanes, func(row lane) bool { return row.Label == label })
	switch {
	case i >= 0:
		l.Lanes[i].Bars = append(l.Lanes[i].Bars, bar)
	case len(l.Lanes) < mostLanes:
		l.Lanes = append(l.Lanes, lane{Label: label, Bars: []band{bar}})
	}
}
