package results

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/history"
)

// judged is a play's report. A check that is named has failed, and only leak does not gate.
func judged(verdict checker.Verdict, failed ...string) checker.Report {
	r := checker.Report{Verdict: verdict, Checks: map[string]checker.Result{
		checker.Exclusion: {Verdict: checker.Pass, Gates: true},
		checker.Fencing:   {Verdict: checker.Skipped, Gates: true},
	}}
	for _, name := range failed {
		r.Checks[name] = checker.Result{
			Verdict: checker.Fail, Gates: name != checker.Leak, Violations: 1,
			Witnesses: []checker.Witness{{Summary: "the witness of " + name}},
		}
	}
	if verdict == checker.Inconclusive {
		r.Doubts = []string{"a doubt"}
	}
	return r
}

// replayed gathers the plays of each script, of which so many were planned.
func replayed(t *testing.T, times int, scripts ...[]checker.Report) (dir string, s *Summary) {
	t.Helper()
	dir, trial := t.TempDir(), Trial{Recipe: "lock", Dir: "lock"}
	if err := os.Mkdir(filepath.Join(dir, trial.Dir), 0o700); err != nil {
		t.Fatal(err)
	}
	for i := range scripts {
		trial.Played = append(trial.Played,
			Played{Name: fmt.Sprint("s", i), Script: fmt.Sprintf("scripts/s%d.yaml", i), Unplayed: times})
	}
	plays := NewPlays(dir, trial)
	header := history.Header{Trial: &history.Trial{Script: []string{"a acquire", "a cut"}}}
	events := []history.Event{
		{Worker: history.NoWorker, Op: history.Step, Type: history.Invoke, Detail: &history.Detail{Step: 1}},
	}
	for i, reports := range scripts {
		for _, report := range reports {
			if err := plays.Add(i, header, events, report); err != nil {
				t.Fatal(err)
			}
		}
	}
	s = &Summary{}
	s.Add(plays.Trial())
	return dir, s
}

func TestAReplayIsAsBadAsItsWorstPlay(t *testing.T) {
	pass, doubt := judged(checker.Pass), judged(checker.Inconclusive)
	overlap, both := judged(checker.Fail, checker.Exclusion), judged(checker.Fail, checker.Exclusion, checker.Fencing)
	for _, c := range []struct {
		plays          []checker.Report
		verdict, shown checker.Verdict
		count          string
	}{
		{[]checker.Report{pass, pass, pass}, checker.Pass, checker.Pass, "passed 3 of 3"},
		{[]checker.Report{pass, pass}, checker.Inconclusive, checker.Pass, "passed 2 of 2; 1 play not made"},
		{[]checker.Report{pass, doubt, pass}, checker.Inconclusive, checker.Inconclusive, "inconclusive in 1 of 3"},
		{
			[]checker.Report{pass, overlap, doubt}, checker.Fail, checker.Fail,
			"failed 1 of 3, by exclusion; inconclusive in 1 of 3",
		},
		{
			[]checker.Report{overlap, both, pass}, checker.Fail, checker.Fail,
			"failed 2 of 3, by exclusion and fencing (1)",
		},
		{
			[]checker.Report{pass, judged(checker.Pass, checker.Leak), pass}, checker.Pass, checker.Pass,
			"passed 3 of 3; leak, which does not gate, failed 1 of 3",
		},
	} {
		dir, s := replayed(t, 3, c.plays)
		a, trial := s.Accounts()[0], s.Trials[0]
		if s.Verdict != c.verdict || a.Shown.Verdict != c.shown || a.Count != c.count || trial.Scripts != len(c.plays) {
			t.Errorf("%s: got %s, showing %s, and %q", c.count, s.Verdict, a.Shown.Verdict, a.Count)
		}
		if (len(trial.Checked(checker.Fail)) > 0) != (c.verdict == checker.Fail) {
			t.Errorf("%s: the checks are %+v", c.count, trial.Checks)
		}
		if _, err := os.Stat(filepath.Join(dir, a.Shown.History)); err != nil {
			t.Error(err)
		}
	}
}

func TestTheSummaryOfAReplay(t *testing.T) {
	pass, overlap := judged(checker.Pass), judged(checker.Fail, checker.Exclusion, checker.Leak)
	dir, s := replayed(t, 2, []checker.Report{pass, pass}, []checker.Report{pass, overlap})
	want := []Failure{
		{Check: checker.Exclusion, Script: "scripts/s1.yaml", Steps: 2, Failed: 1, Replays: 2, Gates: true},
		{Check: checker.Leak, Script: "scripts/s1.yaml", Steps: 2, Failed: 1, Replays: 2},
	}
	if got := s.Trials[0].Failures; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	out := text(t, s, Style{})
	says(t, out, "s0 on lock", "1 a acquire", "the witness of exclusion",
		"FAIL: lock violated exclusion in 1 of 4 plays.")

	if err := s.Save(dir); err != nil {
		t.Fatal(err)
	}
	stored, _ := os.ReadFile(filepath.Join(dir, SummaryFile))
	for _, figure := range []string{"throughput", "locks/s", "acquisitions", "refused"} {
		if strings.Contains(string(stored)+out, figure) {
			t.Errorf("a replay tells of %s", figure)
		}
	}
	if loaded, err := Load(dir); err != nil || !reflect.DeepEqual(loaded, s) {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
	_, err := Check(t.Context(), []string{dir}, checker.Options{}, "")
	if err == nil || !strings.Contains(err.Error(), "of a replay") {
		t.Errorf("checking its folder gave %v", err)
	}
}

func TestAReplayKeepsOnlySoMuch(t *testing.T) {
	const failing = MostShown + MostHistories + 5
	scripts := slices.Repeat([][]checker.Report{{judged(checker.Pass)}}, 60)
	scripts = append(scripts, slices.Repeat([][]checker.Report{{judged(checker.Fail, checker.Exclusion)}}, failing)...)
	dir, s := replayed(t, 1, scripts...)
	for pattern, want := range map[string]int{
		"*.pass.jsonl.zst": 1, "*.fail.jsonl.zst": MostShown + MostHistories, "*.txt": 1 + MostShown + MostHistories,
	} {
		if found, _ := filepath.Glob(filepath.Join(dir, "lock", pattern)); len(found) != want {
			t.Errorf("%d of %s, not %d", len(found), pattern, want)
		}
	}
	trial := s.Trials[0]
	if check := trial.Checks[checker.Exclusion]; len(s.Accounts()) != MostShown || len(trial.Failures) != failing ||
		len(s.Tables()[0].Rows) != failing+1 || check.Violations != failing || len(check.Witnesses) != mostWitnesses {
		t.Errorf("%d shown, %d findings, %d rows, and %+v",
			len(s.Accounts()), len(trial.Failures), len(s.Tables()[0].Rows), check)
	}
}
