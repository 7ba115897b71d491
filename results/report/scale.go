package report

import (
	"fmt"
	"math"
)

// scale places values along an axis, in percent of its length.
type scale struct {
	low, high float64
	log       bool
	Ticks     []tick
}

type tick struct {
	At    percent
	Label string
}

// percent is a position in a chart. Positions are relative and text is not, so
// a chart fills a phone or a monitor with labels of the same size.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// Flipped measures from the other end, as SVG does for heights.
func (p percent) Flipped() percent { return 100 - p }

// at keeps a value that is out of range at the edge.
func (s *scale) at(value float64) percent {
	share := (value - s.low) / (s.high - s.low)
	if s.log {
		share = math.Log(max(value, s.low)/s.low) / math.Log(s.high/s.low)
	}
	if math.IsNaN(share) {
		return 0
	}
	return percent(100 * min(max(share, 0), 1))
}

func (s *scale) mark(value float64, label string) {
	s.Ticks = append(s.Ticks, tick{s.at(value), label})
}

// mostTicks is as many labels as fit across a phone.
const mostTicks = 5

// stepFor returns 1, 2 or 5 times a power of ten.
func stepFor(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/mostTicks)))
	for _, factor := range []float64{1, 2, 5} {
		if span/(power*factor) <= mostTicks {
			return power * factor
		}
	}
	return power * 10
}

// linear runs exactly from low to high, with ticks at round values.
func linear(low, high float64, label func(float64) string) *scale {
	s := &scale{low: low, high: high}
	step := stepFor(high - low)
	for i := range mostTicks + 1 {
		if value := (math.Ceil(low/step) + float64(i)) * step; value <= high+step/1000 {
			s.mark(value, label(value))
		}
	}
	return s
}

// fromZero runs up to the first round value that covers high.
func fromZero(high float64, label func(float64) string) *scale {
	if high <= 0 {
		high = 1
	}
	step := stepFor(high)
	return linear(0, math.Ceil(high/step)*step, label)
}

// logarithmic covers low to high with whole powers of ten.
func logarithmic(low, high float64, label func(float64) string) *scale {
	first := math.Floor(math.Log10(max(low, 1)))
	last := max(math.Ceil(math.Log10(max(high, 1))), first+1)
	s := &scale{low: math.Pow(10, first), high: math.Pow(10, last), log: true}
	for power := first; power <= last; power += math.Ceil((last - first) / mostTicks) {
		s.mark(math.Pow(10, power), label(math.Pow(10, power)))
		if last-first <= 2 && power < last {
			s.mark(3*math.Pow(10, power), label(3*math.Pow(10, power)))
		}
	}
	return s
}
