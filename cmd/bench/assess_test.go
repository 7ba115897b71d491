package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"lockbench/internal/testbed"
	"lockbench/results"
)

func TestAssessRefusesWhatAnyOfItsRunsWould(t *testing.T) {
	refuses(t, "assess", map[string]string{
		"--recipe=memory --p99=0":          "--p99",
		"--recipe=memory --tries=0":        "--tries",
		"--recipe=memory --accept=missing": "missing",
		"--recipe=memory --nemesis=kill":   "cannot apply",
	})
}

// The holds outlast the lease, so that the search for capacity ends with its first step.
func TestAnAssessmentGathersItsThreeRuns(t *testing.T) {
	needs(t, testbed.Local, "redis-spin")
	t.Parallel()
	file := filepath.Join(t.TempDir(), "locks.yaml")
	must(t, os.WriteFile(file, []byte("recipe: redis-spin\nnemesis: [long-hold, 'kill-client:holder']\nlease: 300ms\nhold: 900ms\nworkers: 3\n"+
		"p99: 1s\nmax-outage: 9s\ntries: 1\nlanes: 64\n"), 0o600))
	p := newCommand(t, "assess", file).finish(1, "redis-spin violates exclusion")
	got := p.summary().Answers()[0]
	if got.Capacity == nil || len(got.Outages) != 1 || got.Search == nil || len(got.Gaps) > 0 || got.Outages[0].Outage.MaxNS != 9e9 {
		t.Fatalf("got %+v", got)
	}
	finding := got.Search.Failures[0]
	for _, name := range []string{
		filepath.Join(got.Capacity.Dir, results.HistoryFile), filepath.Join(got.Outages[0].Dir, results.HistoryFile),
		finding.Script, finding.Shown.History, "report.html",
	} {
		_, err := os.Stat(filepath.Join(p.out, name))
		must(t, err)
	}
}

func TestAnInterruptedAssessmentNamesTheLocksThatItDidNotReach(t *testing.T) {
	needs(t, testbed.Local, "redis-spin")
	t.Parallel()
	p := newCommand(t, "assess", "--recipe=memory,redis-spin").start("capacity: ")
	must(t, p.cmd.Process.Signal(syscall.SIGINT))
	if got := p.finish(3, "not searched").summary(); len(got.Assessed) != 2 || len(got.Assessed[1].Gaps) != 3 || got.Error == "" {
		t.Errorf("got %+v", got)
	}
}
