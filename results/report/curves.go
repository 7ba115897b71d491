package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"lockbench/results"
	"lockbench/results/internal/words"
)

// curvesChart draws each lock's p99 against its load, with what was asked of it.
func curvesChart(answers []results.Answer) *chart {
	all := make([]series, len(answers)) // also for a lock with no curve, so that the others keep their styles
	var asked *results.Curve
	slowest, fastest := math.Inf(1), 0.0
	for i, a := range answers {
		if a.Capacity == nil {
			continue
		}
		asked, all[i] = a.Capacity.Curve, curveOf(a.Lock, a.Capacity.Curve)
		for _, p := range all[i].points {
			slowest, fastest = min(slowest, p.x), max(fastest, p.x)
		}
	}
	if fastest == 0 {
		return nil
	}
	target := float64(asked.TargetNS)
	low, high := extent(all)
	c := &chart{
		Title: "p99 wait against requests a second", Caption: "Where a rate was tried again, the median of its steps.", Legend: true,
		X: fromZero(max(fastest, asked.Needed), numberTick), Y: logarithmic(min(low, target), max(high, target), durationTick),
	}
	if slowest >= 1 && fastest > 50*slowest { // one lock far ahead would squeeze the others together
		c.X = logarithmic(slowest, max(fastest, asked.Needed), numberTick)
	}
	y := c.Y.at(target).Flipped()
	c.Rules, c.Labels = []rule{{0, y, 100, y}}, []label{{0, y, fmt.Sprint("target: ", time.Duration(asked.TargetNS))}}
	if x := c.X.at(asked.Needed); asked.Needed > 0 {
		c.Rules, c.Labels = append(c.Rules, rule{x, 0, x, 100}), append(c.Labels, label{min(x, 70), 0, fmt.Sprintf("needed: %g", asked.Needed)})
	}
	return c.draw(all)
}

func curveOf(lock string, curve *results.Curve) series {
	waits := map[float64][]float64{}
	var rates []float64
	for _, step := range curve.ByRate() {
		if step.AcquireNS.Count > 0 {
			rates, waits[step.Rate] = append(rates, step.Rate), append(waits[step.Rate], float64(step.AcquireNS.P99))
		}
	}
	s := series{name: lock}
	for _, rate := range slices.Compact(rates) {
		p99 := results.Median(waits[rate])
		s.points = append(s.points, point{rate, p99, fmt.Sprintf("%s at %g a second: %s", lock, rate, words.Duration(p99))})
	}
	return s
}
