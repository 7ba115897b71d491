package report

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results"
)

// assessment has a lock that was never reached, and then one of that name with all three answers.
func assessment(t *testing.T, name string, played int) (string, *results.Summary) {
	dir, s := run(t, name, checker.Pass, checker.Pass)
	s.Assessed = []results.Assessed{{Lock: "first", Gaps: []string{"it was not begun"}}, {Lock: s.Trials[0].Lock()}}
	s.Trials[0].Capacity, s.Trials[0].Curve = new(100.0), &results.Curve{
		TargetNS: 50e6, Needed: 80, Low: 100, High: 105, Steps: []results.Step{{Rate: 100, AcquireNS: results.Latency{P99: 9e6, Count: 300}}},
	}
	s.Trials[1].Faults = []results.Fault{{
		FaultDetail: history.FaultDetail{ID: 1, Kind: "kill", Target: "zk2"}, StartNS: 2e9, EndNS: 6e9, Confirmed: true, OutageNS: new(int64(2e9)),
	}}
	s.Trials[1].JudgeOutage("kill:leader", []results.Try{{Fault: 1}}, 5e9)
	search := &results.Search{Coverage: []results.ScriptCoverage{{Fault: "kill", Planned: 10, Played: played}}}
	if played < 10 {
		search.Doubts = []results.Doubt{{Text: name}}
	}
	s.Add(results.JudgeSearch(results.Trial{Recipe: name, Variant: name + "2", Scripts: played, Search: search}))
	return dir, s
}

func TestAnAssessmentOpensWithItsAnswerAndALockKeepsItsColour(t *testing.T) {
	dir, s := assessment(t, "zk", 10)
	page := written(t, dir, s, HTMLFile)
	header, _, _ := strings.Cut(page[strings.Index(page, "<header"):], "</header>")
	for _, want := range []string{"1 of 2 locks passed", "80 locks a second at a p99 of 50ms, no outage over 5s", "down for up to 2.00s"} {
		if !strings.Contains(header, want) {
			t.Errorf("the header lacks %q:\n%s", want, header)
		}
	}
	if lines := regexp.MustCompile(`<g class="s\d`).FindAllString(page, -1); !slices.Equal(lines, []string{`<g class="s1`, `<g class="s1`}) {
		t.Errorf("the second lock's lines are %q", lines)
	}
	if !strings.Contains(page, ">fault: kill zk2</text>") {
		t.Error("the fault has no label")
	}
}

func TestAnAssessmentSaysThatASearchCutShortIsNoPassAndKeepsTextAsText(t *testing.T) {
	dir, s := assessment(t, odd, 4)
	for _, file := range []string{HTMLFile, MarkdownFile} {
		page := written(t, dir, s, file)
		if !strings.Contains(page, "did not earn a pass: the search for bugs was cut short") || strings.Contains(page, "\x1b") ||
			file == HTMLFile && strings.Contains(page, "<i id=odd>") {
			t.Errorf("%s:\n%s", file, page)
		}
	}
}
