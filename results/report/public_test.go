package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"lockbench/checker"
	"lockbench/results"
)

// rewritten saves a run, and returns the pages that bench report makes of it.
func rewritten(t *testing.T, dir string, s *results.Summary) map[string]string {
	t.Helper()
	if err := s.Save(dir); err != nil {
		t.Fatal(err)
	}
	if _, err := Rewrite(dir); err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	for _, name := range []string{HTMLFile, MarkdownFile, JUnitFile} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(content)
	}
	return pages
}

func TestPagesHoldNoArgumentOfADriver(t *testing.T) {
	const long = "hunter6-and-a-long-way-to-hunter7"
	dir, s := run(t, "plain", checker.Fail, checker.Inconclusive)
	s.Command = shellquote.Join("bench", "run", "--driver", `env A=hunter1 /opt/mylock -p 'hunter2 "x' `+long,
		"--driver", "A=$(echo hunter3) other", "--variant", "old=./a hunter4", "--seed", "7")
	s.Error = "driver-8w-1: the driver is broken: it ended unasked\nthe end of its standard error:\nhunter5"
	s.Trials[0].Notes = []string{`A call ended in the error "bad -p hunter2 \"x".`}
	s.Trials[0].Checks[checker.Exclusion].Witnesses[0].Lines = []string{"its last attempt ended in: hunter6-an…to-hunter7"}
	s.Trials[0].Faults[0].Error = "revive: no hunter4"
	s.Trials[1].Doubts = []string{`it ended early: the driver is broken: it printed something other than a reply: "hunter8"`}
	for name, page := range rewritten(t, dir, s) {
		if at := strings.Index(page, "hunter"); at >= 0 {
			t.Errorf("%s has %q", name, page[at-40:at+8])
		}
		for _, want := range []string{"mylock …", "other …", "old=…", "--seed 7", "it ended unasked"} {
			if name != JUnitFile && !strings.Contains(page, want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
	if s.Public(); !strings.Contains(s.Trials[0].Checks[checker.Exclusion].Witnesses[0].Lines[0], "hunter6") {
		t.Error("the summary itself has changed")
	}
}

func TestThePagesOfAGoTestNameNoFlagOfBench(t *testing.T) {
	dir, s := run(t, "try --hold 1ms", checker.Inconclusive)
	s.Command, s.Trials[0].Untried = "LOCKBENCH_SEED=7 go test example.com/lock -run ^TestLock$ -args -login hunter2", []string{"kill"}
	s.Trials[0].Recipe, s.Trials[0].Variant, s.Trials[0].Setup.Topology = "lock", "", ""
	for name, page := range rewritten(t, dir, s) {
		if !strings.Contains(page, "try s.Hold = 1ms") || strings.Contains(page, "--nemesis") || strings.Contains(page, "hunter2") {
			t.Errorf("%s is:\n%.3000s", name, page)
		}
	}
}
