package results

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"lockbench/checker"
	"lockbench/history"
)

// Analysis judges and measures a history while it is being recorded.
type Analysis struct {
	checker *checker.Checker
	// mu guards the meter against Live. It is taken once for a batch of events.
	mu    sync.Mutex
	meter *meter
}

// Live is how a trial stands at the moment.
type Live struct {
	// Acquisitions counts the grants so far, those of the warm-up included.
	Acquisitions int64
	// Faults are those in force, such as "pause zk2".
	Faults []string
}

// NewAnalysis starts on the history that begins with this header.
func NewAnalysis(header history.Header) (*Analysis, error) {
	c, err := checker.New(header, checker.Options{})
	if err != nil {
		return nil, err
	}
	return &Analysis{checker: c, meter: newMeter(c.Tracker())}, nil
}

// Feed takes the next events, from one goroutine at a time.
func (a *Analysis) Feed(events []history.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.checker.Feed(events)
}

// Failed reports whether a check that gates has failed. Any goroutine may call it.
func (a *Analysis) Failed() bool { return a.checker.Failed() }

// Live returns how the trial stands. Any goroutine may call it.
func (a *Analysis) Live() Live {
	a.mu.Lock()
	defer a.mu.Unlock()
	return Live{a.meter.grants, a.meter.faults.namesInForce()}
}

// Finish ends the analysis, and writes the trial's histograms, charts and any
// visualization in dir. The trial is complete even if that fails.
func (a *Analysis) Finish(dir string) (Trial, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := conclude(a.checker.Finish(), a.meter)
	return t, t.writeFiles(dir, a.meter)
}

func conclude(report checker.Report, m *meter) Trial {
	ran := *cmp.Or(m.Trial, &history.Trial{})
	t := Trial{
		Recipe: ran.Recipe, Variant: ran.Variant, Workers: ran.Workers, Seed: ran.Seed, Repeat: ran.Repeat,
		Report: report, Nemesis: ran.Faults, Untried: ran.Untried, LeaseNS: ran.LeaseNS, Load: ran.Load, Setup: ran.Setup,
		Sides: ran.Sides,
	}
	if m.Trial == nil {
		t.Workers = len(slices.Collect(m.Workers()))
	}
	m.finish(&t)
	t.Unreached = slices.DeleteFunc(slices.Clone(ran.Planned), func(target string) bool {
		return slices.ContainsFunc(t.Faults, func(f Fault) bool { return f.Confirmed && f.Name() == target })
	})
	t.Notes = notesOn(&t)
	return t
}

// writeFiles makes dir the trial's folder.
func (t *Trial) writeFiles(dir string, m *meter) error {
	t.Dir = filepath.Base(dir)
	err := errors.Join(
		WriteFile(filepath.Join(dir, HistogramFile), m.writeHistograms),
		WriteFile(filepath.Join(dir, ChartsFile), func(w io.Writer) error { return m.writeCharts(w, t.Workers) }),
	)
	if err != nil || t.Visualization == nil {
		return err
	}
	return WriteFile(filepath.Join(dir, VisualizationFile), func(w io.Writer) error {
		_, err := w.Write(t.Visualization)
		return err
	})
}
