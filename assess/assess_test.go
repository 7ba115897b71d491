package assess

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/lock/memory"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
)

func TestWhatTheBudgetCutsShortIsNoPass(t *testing.T) {
	request := Request{Scenario: scenario.Default(), P99: time.Second, MaxOutage: time.Second, Tries: 1, Budget: 150 * time.Millisecond}
	a, err := Prepare(t.Context(), request, []rig.Subject{{Name: "one", Factory: memory.New()}, {Name: "two", Factory: memory.New()}})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if _, err := a.Run(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	s, err := results.Load(dir)
	if err != nil || s.Verdict != checker.Inconclusive || len(s.Answers()) != 2 {
		t.Fatalf("got %+v, %v", s, err)
	}
	for _, answer := range s.Answers() {
		for _, want := range []string{"cut short when the 150ms for each lock ran out", "no fault with an outage", "the search for bugs was not begun"} {
			if !strings.Contains(answer.Sentence(), want) || answer.Verdict != checker.Inconclusive {
				t.Errorf("%s: %q lacks %q", answer.Verdict, answer.Sentence(), want)
			}
		}
		if _, err := os.Stat(filepath.Join(dir, answer.Lock, "capacity", results.SummaryFile)); err != nil {
			t.Errorf("each lock is to have a budget of its own: %v", err)
		}
	}
}
