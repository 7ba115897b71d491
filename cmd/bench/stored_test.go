package main

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/results"
)

// testdata/stored has a run of a sound lock from each release. Never
// regenerate one: users have files like it.
func TestStoredRunsOpenWhole(t *testing.T) {
	stored, err := filepath.Glob("testdata/stored/*")
	if len(stored) == 0 {
		t.Fatalf("no stored run: %v", err)
	}
	for _, original := range stored {
		dir := filepath.Join(t.TempDir(), "run")
		must(t, os.CopyFS(dir, os.DirFS(original)))
		saved, err := results.Load(dir)
		must(t, err)

		again := newRun(t)
		again.cmd.Args = []string{"bench", "check", dir, "--out", again.out}
		was, is := saved.Trials[0], again.finish(results.ExitCode(saved.Verdict)).summary().Trials[0]
		for i := range was.Faults {
			if was.Faults[i].OutageNS == nil { // a figure that came later
				is.Faults[i].OutageNS = nil
			}
		}
		if was.Load.Rate > 0 && was.Throughput > was.Load.Rate { // it counted a backlog
			was.Acquisitions = int64(math.Round(was.Load.Rate * time.Duration(was.MeasuredNS).Seconds()))
			was.Throughput = float64(was.Acquisitions) * 1e9 / float64(was.MeasuredNS)
		}
		if is.Verdict != checker.Pass || !reflect.DeepEqual(was.Figures, is.Figures) || !reflect.DeepEqual(was.Faults, is.Faults) || !reflect.DeepEqual(was.Setup, is.Setup) ||
			was.StalledHolders != is.StalledHolders || *was.WakeupsPerHandoff != *is.WakeupsPerHandoff {
			t.Errorf("%s was\n%+v\nand is now\n%+v", original, was, is)
		}

		report, comparison := newRun(t), newRun(t)
		report.cmd.Args, comparison.cmd.Args = []string{"bench", "report", dir}, []string{"bench", "compare", dir, again.out}
		report.finish(0, "report.html")
		comparison.finish(3, "repeat")
		load(t, filepath.Join(dir, "scenario.yaml"))
	}
}
