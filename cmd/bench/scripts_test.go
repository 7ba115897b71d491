package main

import (
	"path/filepath"
	"slices"
	"testing"

	"lockbench/catalog"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/results"
	"lockbench/script"
)

const exampleScripts = "../../examples/scripts"

func TestEveryExampleScriptIsShortAndHasABug(t *testing.T) {
	files, err := script.Load(exampleScripts)
	must(t, err)
	var have, want []string
	for _, file := range files {
		if have = append(have, filepath.Base(file.Path)); len(file.Steps) > 10 {
			t.Errorf("%s has %d steps", file.Path, len(file.Steps))
		}
	}
	for _, bug := range catalog.ScriptedBugs() {
		want = append(want, bug.Defect.Script)
	}
	if slices.Sort(want); !slices.Equal(have, want) {
		t.Errorf("the folder has %v, and the zoo names %v", have, want)
	}
}

// Load can make any one play inconclusive, so this asks for one clear play of each
// kind. The rates are for tools/survey to measure.
func TestEachScriptShowsItsBugAndPassesItsTwin(t *testing.T) {
	bugs := catalog.ScriptedBugs()
	for _, bug := range bugs {
		needs(t, testbed.Local, bug.Name)
	}
	t.Parallel()
	g := &recipetest.Group{T: t}
	defer g.Wait()

	byTwin := map[string][]string{}
	for _, bug := range bugs {
		path := filepath.Join(exampleScripts, bug.Defect.Script)
		byTwin[bug.Defect.Sound] = append(byTwin[bug.Defect.Sound], path)
		g.Start(bug.Name, func(t *testing.T) {
			times := "5"
			if bug.Name == "bug-redis-same-millisecond" {
				times = "20" // no script can force this race
			}
			trial, output := playScripts(t, bug.Name, times, path)
			fits := func(f results.Failure) bool { return f.Check == bug.Defect.Check }
			if !slices.ContainsFunc(trial.Failures, fits) {
				t.Errorf("%s never failed:\n%s", bug.Defect.Check, output)
			}
		})
	}
	for twin, paths := range byTwin {
		g.Start(twin, func(t *testing.T) { expectPasses(t, twin, paths...) })
	}
}

func TestTheQueueLockSurvivesSilentConnectionsLateRequestsAndClocks(t *testing.T) {
	needs(t, testbed.Local, "redis-queue")
	t.Parallel()
	var paths []string
	for name, steps := range map[string][]string{
		// A hold that has been lost cannot go on, and its play is no pass.
		"silent-renewal": {"a acquire", "a blackhole request 1", "wait message", "a hold 1", "a hold 0.1"},
		"clock-forward":  {"a acquire", "b acquire", "a clock +100", "a hold 1", "a hold 0.1"},
		"clock-back":     {"a acquire", "b acquire", "a clock -100", "a cut", "wait 1.25"},
		"late-entry": {
			"a acquire", "b stall request 1", "b acquire", "wait 0.5", "b cancel", "a release", "b deliver",
		},
	} {
		paths = append(paths, saveScript(t, filepath.Join(t.TempDir(), name+".yaml"), steps...))
	}
	expectPasses(t, "redis-queue", paths...)
}

// expectPasses wants each script to pass once in three plays, and never to fail.
func expectPasses(t *testing.T, recipe string, paths ...string) {
	t.Helper()
	trial, output := playScripts(t, recipe, "3", paths...)
	doubted := func(p results.Played) bool { return p.Failed > 0 || p.Passed == 0 }
	if len(trial.Played) != len(paths) || slices.ContainsFunc(trial.Played, doubted) {
		t.Errorf("a script failed, or never passed:\n%s", output)
	}
}

// playScripts replays on one recipe, whatever the verdict, and returns what bench printed too.
func playScripts(t *testing.T, recipe, times string, paths ...string) (results.Trial, string) {
	t.Helper()
	p := newCommand(t, "replay", append([]string{"--quiet", "--recipe", recipe, "--times", times}, paths...)...)
	if err := p.cmd.Run(); !slices.Contains([]int{0, 1, 3}, p.cmd.ProcessState.ExitCode()) {
		t.Fatalf("%v:\n%s", err, p.said())
	}
	p.expectNothingLeft()
	return p.summary().Trials[0], p.stdout.String()
}
