package results

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
)

// Charts holds what the report draws of a trial beyond its summary. Its size
// does not depend on the length of the history.
type Charts struct {
	// Slices are StepNS long, and cover the whole history from StartNS to EndNS.
	StartNS int64   `json:"start_ns"`
	EndNS   int64   `json:"end_ns"`
	StepNS  int64   `json:"step_ns"`
	Slices  []Slice `json:"slices"`
	// FromNS and UntilNS bound the measured window.
	FromNS  int64 `json:"from_ns"`
	UntilNS int64 `json:"until_ns"`
	// Calm and UnderFaults are the percentile curves of acquire latency.
	Calm        []Percentile `json:"calm,omitempty"`
	UnderFaults []Percentile `json:"under_faults,omitempty"`
	// Grants counts each worker's grants in the window.
	Grants []int64 `json:"grants"`
}

// Slice counts the grants in a stretch of time, and says how long they had waited.
type Slice struct {
	Grants int64 `json:"grants"`
	P50NS  int64 `json:"p50_ns,omitempty"`
	P99NS  int64 `json:"p99_ns,omitempty"`
}

// Percentile is a point on a percentile curve. Nines is 1 at p90, 2 at p99.
type Percentile struct {
	Nines float64 `json:"nines"`
	NS    int64   `json:"ns"`
}

// LoadCharts reads the charts of a trial of the run in dir.
func LoadCharts(dir string, t *Trial) (*Charts, error) {
	if !filepath.IsLocal(t.Dir) {
		return nil, fmt.Errorf("the trial's folder %q is not inside %s", t.Dir, dir)
	}
	return readJSON[Charts](filepath.Join(dir, t.Dir, ChartsFile))
}

const (
	finestStep = 1000
	mostSlices = 200
	// A slow lock's slices are merged until they hold enough grants to show its
	// rate rather than chance, or until only a few are left.
	grantsPerSlice, fewSlices = 16, 50
)

// timeline keeps the waits by the time of their grant. When it runs out of
// slices it merges them in pairs.
type timeline struct {
	start, step int64
	slices      []histogram
	// spare has those that were merged away. A short history would spend most of
	// its time making new ones.
	spare []histogram
}

func (l *timeline) grant(now, waited int64) { l.at(now).record(waited) }

func (l *timeline) at(now int64) *histogram {
	elapsed := uint64(now - l.start)
	for elapsed/uint64(l.step) >= mostSlices {
		l.coarsen()
	}
	index := int(elapsed / uint64(l.step))
	for len(l.slices) <= index {
		if len(l.spare) == 0 {
			l.spare = append(l.spare, newHistogram(1))
		}
		last := len(l.spare) - 1
		l.slices, l.spare = append(l.slices, l.spare[last]), l.spare[:last]
	}
	return &l.slices[index]
}

func (l *timeline) coarsen() {
	var merged []histogram
	for pair := range slices.Chunk(l.slices, 2) {
		if len(pair) == 2 && pair[0].TotalCount() == 0 {
			pair[0] = pair[1]
		} else if len(pair) == 2 && pair[1].TotalCount() > 0 {
			pair[0].Merge(pair[1].Histogram)
			pair[1].Reset()
			l.spare = append(l.spare, pair[1])
		}
		merged = append(merged, pair[0])
	}
	l.slices, l.step = merged, l.step*2
}

// writeCharts leaves out workers beyond the trial's own, which are the probe's.
func (m *meter) writeCharts(w io.Writer, workers int) error {
	line := &m.timeline
	line.at(m.Now.Time)
	for len(line.slices) > fewSlices && m.grants < grantsPerSlice*int64(len(line.slices)) {
		line.coarsen()
	}
	charts := Charts{
		StartNS: m.Start, EndNS: m.Now.Time, StepNS: line.step, FromNS: m.from, UntilNS: m.until,
		Calm: curveOf(m.calm.waits()), UnderFaults: curveOf(m.faulty.waits()),
	}
	for _, h := range line.slices {
		charts.Slices = append(charts.Slices, Slice{h.TotalCount(), h.ValueAtPercentile(50), h.ValueAtPercentile(99)})
	}
	for id := range m.Workers() {
		if len(charts.Grants) < workers {
			charts.Grants = append(charts.Grants, *m.grantsOf.At(id))
		}
	}
	return json.NewEncoder(w).Encode(charts)
}

// curveOf goes as far into the tail as count samples can tell, and ends at the
// longest of them.
func curveOf(count int64, at func(percentile float64) int64) []Percentile {
	const pointsPerNine = 10
	var curve []Percentile
	for i := 1; count > 0; i++ {
		nines := float64(i) / pointsPerNine
		beyond := math.Pow(10, -nines)
		if beyond*float64(count) < 1 {
			return append(curve, Percentile{nines, at(100)})
		}
		curve = append(curve, Percentile{nines, at(100 * (1 - beyond))})
	}
	return curve
}
