package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"lockbench/checker"
	"lockbench/internal/testbed"
	"lockbench/scenario"
)

func examples(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "..", "examples", pattern))
	if len(paths) == 0 {
		t.Fatalf("no examples match %s: %v", pattern, err)
	}
	return paths
}

func load(t *testing.T, path string) scenario.Scenario {
	t.Helper()
	s := scenario.Default()
	must(t, scenario.Load(path, s.Flags()))
	must(t, s.Normalize())
	return s
}

func TestEveryExampleIsAValidScenario(t *testing.T) {
	testbed.Need(t, nil) // the libraries' drivers are looked for
	for _, path := range append(examples(t, "*.yaml"), examples(t, "*/*.yaml")...) {
		if dir := filepath.Dir(path); dir == exampleScripts || dir == modelScripts {
			continue
		}
		if found, err := subjects(t.Context(), load(t, path)); len(found) == 0 {
			t.Errorf("%s: %v", path, err)
		}
	}
}

var namedCheck = regexp.MustCompile(`[Ff]ails\s+(?:#\s+)?(exclusion|fencing|progress)`)

// Each file's comment says which check it fails.
func TestEveryKnownFailureShows(t *testing.T) {
	for _, path := range examples(t, "failures/*.yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			needs(t, testbed.Local, load(t, path).Recipes...)
			t.Parallel()
			text, err := os.ReadFile(path)
			must(t, err)
			check := string(namedCheck.FindSubmatch(text)[1])
			trials := newRun(t, path).finish(1).summary().Trials
			if got := trials[len(trials)-1].Checks[check].Verdict; got != checker.Fail {
				t.Errorf("%s is %s", check, got)
			}
			for _, sound := range trials[:len(trials)-1] {
				if sound.Verdict != checker.Pass || sound.StalledHolders == 0 {
					t.Errorf("%s is %s, with %d stalled holders", sound.Recipe, sound.Verdict, sound.StalledHolders)
				}
			}
		})
	}
}

func TestTheReferenceSurvivesAStaleFollower(t *testing.T) {
	needs(t, testbed.Local, "zk")
	newRun(t, examples(t, "zk-stale-follower.yaml")[0], "--duration=8s").finish(0)
}
