package results

import (
	"io"
	"math"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// longest is the top of every histogram, over a century, so that no sample is
// too large to record.
const longest = 1 << 62

// histogram takes its memory with its first sample. Most never get one.
type histogram struct {
	*hdrhistogram.Histogram
	digits int
}

var noSamples = hdrhistogram.New(1, 2, 1)

func newHistogram(digits int) histogram { return histogram{noSamples, digits} }

func (h *histogram) record(ns int64) {
	if h.Histogram == noSamples {
		h.Histogram = hdrhistogram.New(1, longest, h.digits)
	}
	_ = h.RecordValue(min(max(ns, 0), longest)) // Fails only for a value out of range.
}

// plus returns a sum that is only to be read.
func (h histogram) plus(other histogram) histogram {
	if other.TotalCount() == 0 {
		return h
	}
	if h.TotalCount() == 0 {
		return other
	}
	sum := histogram{h.Clone(), h.digits}
	sum.Merge(other.Histogram)
	return sum
}

// latencyOf sums up a distribution of count samples, given its percentiles.
func latencyOf(count int64, at func(percentile float64) int64) Latency {
	return Latency{P50: at(50), P99: at(99), P999: at(99.9), Max: at(100), Count: count}
}

// tally gathers the samples of calm times, or of those under faults.
type tally struct {
	ns, grants int64
	// partial holds the waits of which only a part was measured: those that got
	// no grant, and those that began in the warm-up.
	acquire, partial, release, handoff histogram
}

func newTally() *tally {
	return &tally{acquire: newHistogram(3), partial: newHistogram(3), release: newHistogram(3), handoff: newHistogram(3)}
}

func (t *tally) plus(other *tally) *tally {
	return &tally{
		ns: t.ns + other.ns, grants: t.grants + other.grants,
		acquire: t.acquire.plus(other.acquire), partial: t.partial.plus(other.partial),
		release: t.release.plus(other.release), handoff: t.handoff.plus(other.handoff),
	}
}

// waits gives the number of waits and their percentiles. A partial wait is only
// a lower bound, so it may raise a percentile but never lowers one: giving up
// early does not make a lock look fast.
func (t *tally) waits() (count int64, at func(percentile float64) int64) {
	all := t.acquire.plus(t.partial)
	return all.TotalCount(), func(p float64) int64 { return max(t.acquire.ValueAtPercentile(p), all.ValueAtPercentile(p)) }
}

// figures takes the rate of an open loop, or 0. Grants beyond the requests that
// fell due in the same time served a backlog from before it, and are left out.
func (t *tally) figures(rate float64) *Figures {
	grants := t.grants
	if due := math.Round(rate * float64(t.ns) / 1e9); rate > 0 && due < float64(grants) {
		grants = int64(due)
	}
	f := &Figures{
		MeasuredNS:   t.ns,
		Acquisitions: grants,
		AcquireNS:    latencyOf(t.waits()),
		ReleaseNS:    latencyOf(t.release.TotalCount(), t.release.ValueAtPercentile),
		HandoffNS:    latencyOf(t.handoff.TotalCount(), t.handoff.ValueAtPercentile),
	}
	if t.ns > 0 {
		f.Throughput = float64(grants) * 1e9 / float64(t.ns)
	}
	return f
}

// writeHistograms writes an HdrHistogram log in which each histogram that has
// samples is one tagged interval, as long as the window.
func (m *meter) writeHistograms(w io.Writer) error {
	log := hdrhistogram.NewHistogramLogWriter(w)
	if err := log.OutputLogFormatVersion(); err != nil {
		return err
	}
	if err := log.OutputLegend(); err != nil {
		return err
	}
	for _, part := range []struct {
		tag string
		histogram
	}{
		{"acquire-calm", m.calm.acquire}, {"acquire-faults", m.faulty.acquire},
		{"partial-calm", m.calm.partial}, {"partial-faults", m.faulty.partial},
		{"release-calm", m.calm.release}, {"release-faults", m.faulty.release},
		{"handoff-calm", m.calm.handoff}, {"handoff-faults", m.faulty.handoff},
	} {
		if part.TotalCount() == 0 {
			continue
		}
		part.SetTag(part.tag)
		part.SetStartTimeMs(m.from / 1e6)
		part.SetEndTimeMs(m.until / 1e6)
		if err := log.OutputIntervalHistogram(part.Histogram); err != nil {
			return err
		}
	}
	return nil
}
