package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results"
)

func TestThePagesOfAReplay(t *testing.T) {
	shown := func(verdict checker.Verdict) *results.Play {
		return &results.Play{
			Report:  checker.Report{Verdict: verdict, Doubts: []string{"step 2 could not happen: hunter1"}},
			Diagram: []string{"1 a acquire " + odd, "a fails to release: hunter1", "✗ exclusion is violated from here"},
			Hang: &history.Hang{
				Stuck: []string{"b"}, Prefix: "p1", Notes: []string{"Reading zk2 failed: hunter1"},
				Servers: []history.Store{{Nodes: []string{"zk1"}, Entries: []history.Entry{
					{Name: "/p1/ hunter1 " + odd, Value: "hunter1 " + odd, About: "ephemeral", Session: "0x1", Client: "a"},
				}}},
				Goroutines: []history.Stack{{Clients: []string{"b"}, Call: true, Frames: []string{"my.Lock my.go:7" + odd}}},
			},
		}
	}
	s := &results.Summary{Command: "bench replay scripts --driver './mylock hunter1'"}
	s.Add(results.Trial{
		Recipe: "driver", Report: checker.Report{Verdict: checker.Fail}, Scripts: 6,
		Failures: []results.Failure{
			{Check: checker.Exclusion, Script: "scripts/bad.yaml", Failed: 2, Replays: 2, Gates: true},
		},
		Played: []results.Played{
			{Name: "good.yaml", Passed: 2},
			{Name: "doubted.yaml", Inconclusive: 2, Shown: shown(checker.Inconclusive)},
			{Name: odd, Script: "scripts/bad.yaml", Failed: 2, Shown: shown(checker.Fail)},
			{Name: "late.yaml", Unplayed: 2},
		},
	})
	pages := rewritten(t, t.TempDir(), s)
	for name, page := range pages {
		for _, want := range []string{
			"failed 2 of 2, by exclusion", "1 a acquire", "is violated", "late.yaml",
			"/PREFIX/", "ephemeral, of a, who is not waiting", "my.Lock my.go:7", "Reading zk2 failed",
		} {
			if !strings.Contains(page, want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
		for _, unwanted := range []string{"hunter", "\x1b", "locks/s", "scenario.yaml", "no charts"} {
			if strings.Contains(page, unwanted) {
				t.Errorf("%s has %q", name, unwanted)
			}
		}
	}
	if strings.Contains(pages[HTMLFile], "<i id=odd>") {
		t.Error("a user's text is markup")
	}
	var junit junitSuites
	err := xml.Unmarshal([]byte(pages[JUnitFile]), &junit)
	if suite := junit.Suite; err != nil || suite.Tests != 4 || suite.Failures != 1 || suite.Skipped != 2 {
		t.Errorf("got %+v, %v", suite, err)
	}
}
