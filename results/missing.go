package results

import "encoding/json"

// Missing stands for a throughput or a percentile that is null or absent in a
// loaded summary. As 0 it would read as a dead lock, or as one with no wait.
const Missing = -1

// storedSummary decodes to a summary whose missing figures are marked.
type storedSummary Summary

// givenFigures and givenLatency tell a figure of 0 from one that is not there.
type givenFigures struct {
	Throughput *float64      `json:"throughput"`
	AcquireNS  *givenLatency `json:"acquire_ns"`
	ReleaseNS  *givenLatency `json:"release_ns"`
	HandoffNS  *givenLatency `json:"handoff_ns"`
}

type givenLatency struct{ P50, P99, P999, Max *int64 }

func (s *storedSummary) UnmarshalJSON(text []byte) error {
	var given struct {
		Trials []struct {
			givenFigures
			Calm        givenFigures `json:"calm"`
			UnderFaults givenFigures `json:"under_faults"`
			Fairness    struct {
				OvertakeShare *float64 `json:"overtake_share"`
			} `json:"fairness"`
		} `json:"trials"`
	}
	if err := json.Unmarshal(text, (*Summary)(s)); err != nil {
		return err
	}
	if err := json.Unmarshal(text, &given); err != nil {
		return err
	}
	for i, g := range given.Trials {
		t := &s.Trials[i]
		g.mark(&t.Figures)
		g.Calm.mark(t.Calm)
		g.UnderFaults.mark(t.UnderFaults)
		if g.Fairness.OvertakeShare == nil {
			t.Fairness = nil
		}
	}
	return nil
}

func (g givenFigures) mark(f *Figures) {
	if f == nil {
		return
	}
	// With no measured time, 0 says as much already.
	if g.Throughput == nil && f.MeasuredNS > 0 {
		f.Throughput = Missing
	}
	g.AcquireNS.mark(&f.AcquireNS)
	g.ReleaseNS.mark(&f.ReleaseNS)
	g.HandoffNS.mark(&f.HandoffNS)
}

func (g *givenLatency) mark(l *Latency) {
	if g == nil {
		return
	}
	for figure, given := range map[*int64]*int64{&l.P50: g.P50, &l.P99: g.P99, &l.P999: g.P999, &l.Max: g.Max} {
		if given == nil {
			*figure = Missing
		}
	}
}
