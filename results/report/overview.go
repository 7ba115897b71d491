package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"lockbench/results"
)

var headlines = []struct {
	results.Metric
	title, caption string
}{
	{results.Throughput, "Throughput", "Locks granted a second. Higher is better."},
	{results.Wakeups, "Wake-ups per handoff", "One is enough. A herd wakes every waiter at each release."},
	{results.Requests, "Requests per handoff", "The servers' work for each grant. Spinning shows here."},
	{results.P99, "p99 wait", "From wanting the lock to having it. Lower is better."},
}

// overview sets the rows side by side: as lines against the number of workers
// if that varies, or else as bars.
func overview(rows []results.Row) (plots []*chart, bars []*lanes) {
	if len(rows) < 2 {
		return nil, nil
	}
	var workers []int
	for _, r := range rows {
		workers = append(workers, r[0].Workers)
	}
	slices.Sort(workers)
	workers = slices.Compact(workers)
	for _, h := range headlines {
		if len(workers) > 1 {
			if c := againstWorkers(rows, workers, h.Metric); c != nil {
				c.Title, c.Caption = h.title+" against workers", h.caption
				plots = append(plots, c)
			}
		} else if l := barsOf(rows, h.Metric); l != nil {
			l.Title, l.Caption = h.title, h.caption
			bars = append(bars, l)
		}
	}
	return plots, bars
}

func againstWorkers(rows []results.Row, workers []int, m results.Metric) *chart {
	var all []series
	for _, r := range rows {
		i := slices.IndexFunc(all, func(s series) bool { return s.name == r[0].Lock() })
		if i < 0 {
			i, all = len(all), append(all, series{name: r[0].Lock()})
		}
		p := point{x: float64(r[0].Workers), y: math.NaN()}
		if values := r.Values(m); len(values) > 0 {
			p.y = results.Median(values)
			p.title = r[0].Name() + ": " + m.Format(p.y)
		}
		all[i].points = append(all[i].points, p)
	}
	for _, s := range all {
		slices.SortFunc(s.points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	}
	const margin = 1.25
	x := &scale{low: float64(max(workers[0], 1)) / margin, high: float64(workers[len(workers)-1]) * margin, log: true}
	for _, n := range workers {
		x.mark(float64(n), strconv.Itoa(n))
	}
	low, high := extent(all)
	y := fromZero(high, round(m.Format))
	// On a linear axis, one lock far ahead would flatten all the others.
	if low >= 1 && high > 200*low {
		y = logarithmic(low, high, round(m.Format))
	}
	return (&chart{X: x, Y: y, Legend: true}).draw(all)
}

func barsOf(rows []results.Row, m results.Metric) *lanes {
	l, x := &lanes{}, &scale{}
	for _, r := range rows {
		if values := r.Values(m); len(values) > 0 {
			x.high = max(x.high, results.Median(values))
		}
	}
	for _, r := range rows {
		row := lane{Label: r[0].Lock(), Value: "not measured"}
		if values := r.Values(m); len(values) > 0 {
			median := results.Median(values)
			row.Value = m.Format(median)
			row.Bars = []band{x.band(0, median, "bar", fmt.Sprint(r[0].Name(), ": ", row.Value))}
		}
		l.Lanes = append(l.Lanes, row)
	}
	if x.high == 0 {
		return nil
	}
	return l
}

// percentileChart draws curves of acquire latency, with the tail stretched out.
func percentileChart(title, caption string, names []string, curves [][]results.Percentile) *chart {
	var all []series
	nines := 1.0
	for i, curve := range curves {
		s := series{name: names[i]}
		for j, p := range curve {
			s.points, nines = append(s.points, point{x: p.Nines, y: float64(p.NS)}), max(nines, p.Nines)
			if j == len(curve)-1 {
				s.points[j].title = names[i] + ": the longest wait was " + results.P99.Format(float64(p.NS))
			}
		}
		all = append(all, s)
	}
	x := &scale{high: nines * 1.03}
	x.mark(math.Log10(2), "p50")
	for i, label := range []string{"p90", "p99", "p99.9", "p99.99", "", "p99.9999"} {
		// A long tail leaves no room on a phone for every label.
		if at := float64(i + 1); at <= nines && label != "" && (nines < 5 || i%2 == 1) {
			x.mark(at, label)
		}
	}
	low, high := extent(all)
	return (&chart{Title: title, Caption: caption, X: x, Y: logarithmic(low, high, durationTick), Legend: true}).draw(all)
}
