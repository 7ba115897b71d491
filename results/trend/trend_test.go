package trend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func day(n int) time.Time { return time.Date(2026, 1, 1+n, 12, 0, 0, 0, time.Local) }

func trial(throughput float64) results.Trial {
	return results.Trial{
		Recipe: "zk", Workers: 8, Report: checker.Report{Verdict: checker.Pass},
		Figures:           results.Figures{MeasuredNS: 2e9, Throughput: throughput, AcquireNS: results.Latency{P50: 1e7, P99: 2e7, Count: 9}},
		WakeupsPerHandoff: new(1.0), RequestsPerHandoff: new(5.0),
		Load: history.Load{DurationNS: 2e9, Hold: "1ms"}, Setup: history.Setup{Machine: "big", Method: 1, Backend: "zookeeper"},
	}
}

// store saves a run a day with these throughputs, give or take 1%, after edit has seen each.
func store(t testing.TB, throughputs []float64, edit func(i int, s *results.Summary)) string {
	t.Helper()
	root := t.TempDir()
	for i, throughput := range throughputs {
		s := &results.Summary{Command: "bench run", Started: day(i), Labels: map[string]string{"commit": fmt.Sprint("c", i)}}
		s.Add(trial(throughput * (1 + float64(i*7%5-2)/200)))
		if edit != nil {
			edit(i, s)
		}
		save(t, s, filepath.Join(root, fmt.Sprint(i)))
	}
	return root
}

func save(t testing.TB, s *results.Summary, dir string) {
	t.Helper()
	var content strings.Builder
	must(t, errors.Join(os.MkdirAll(dir, 0o755), s.WriteJSON(&content)))
	must(t, os.WriteFile(filepath.Join(dir, results.SummaryFile), []byte(content.String()), 0o600))
}

// levels spells out pairs of a count and a throughput.
func levels(pairs ...int) (throughputs []float64) {
	for pair := range slices.Chunk(pairs, 2) {
		throughputs = append(throughputs, slices.Repeat([]float64{float64(pair[1])}, pair[0])...)
	}
	return throughputs
}

func expect(t *testing.T, trend *Trend, verdict checker.Verdict, texts ...string) string {
	t.Helper()
	var out strings.Builder
	must(t, trend.WriteText(&out, results.Style{}))
	if trend.Verdict != verdict {
		t.Errorf("the verdict is %s, want %s:\n%s", trend.Verdict, verdict, &out)
	}
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), text) {
			t.Errorf("the text lacks %q:\n%s", text, &out)
		}
	}
	return out.String()
}

func of(t *testing.T, options Options, paths ...string) *Trend {
	t.Helper()
	options.Threshold = 0.1
	trend, err := Of(t.Context(), paths, options)
	must(t, err)
	return trend
}

func TestTheVerdictIsOnWhatLasts(t *testing.T) {
	var slope, wild []float64
	for i := range 30 {
		slope, wild = append(slope, 500-3*float64(i)), append(wild, float64(400+200*(i%2)))
	}
	for name, test := range map[string]struct {
		throughputs []float64
		since       time.Time
		verdict     checker.Verdict
		text        string
		steps       []int
	}{
		"flat":                  {levels(12, 500), time.Time{}, checker.Pass, "no lasting regression beyond 10%", nil},
		"a step":                {levels(8, 500, 4, 425), time.Time{}, checker.Fail, "became worse at commit=c8", []int{8}},
		"a small step":          {levels(8, 500, 8, 475), time.Time{}, checker.Pass, "same", nil},
		"faster":                {levels(8, 500, 8, 600), time.Time{}, checker.Pass, "better", []int{8}},
		"mended":                {levels(8, 500, 5, 400, 8, 500), time.Time{}, checker.Pass, "locks/s -20", []int{8, 13}},
		"half mended":           {levels(8, 500, 5, 300, 8, 400), time.Time{}, checker.Fail, "worse at commit=c8", []int{8, 13}},
		"a gain lost":           {levels(8, 300, 8, 500, 8, 400), time.Time{}, checker.Fail, "worse at commit=c16", []int{8, 16}},
		"one disturbed run":     {levels(8, 500, 1, 100, 8, 500), time.Time{}, checker.Pass, "same", nil},
		"a dead lock":           {levels(8, 500, 4, 0), time.Time{}, checker.Fail, "locks/s -100", []int{8}},
		"the latest run":        {levels(12, 500, 1, 400), time.Time{}, checker.Inconclusive, "worse since commit=c12", nil},
		"the latest two":        {levels(12, 500, 2, 250), time.Time{}, checker.Inconclusive, "worse since commit=c12", nil},
		"the latest three":      {levels(12, 500, 3, 250), time.Time{}, checker.Inconclusive, "worse since commit=c12", nil},
		"after the first three": {levels(3, 500, 12, 400), time.Time{}, checker.Inconclusive, "looks worse since", nil},
		"a slope":               {slope, time.Time{}, checker.Fail, "little by little", nil},
		"wide noise":            {wild, time.Time{}, checker.Inconclusive, "too noisy", nil},
		"too few":               {levels(4, 500, 3, 100), time.Time{}, checker.Inconclusive, "it takes 8", nil},
		"one run":               {levels(1, 500), time.Time{}, checker.Inconclusive, "has 1 run", nil},
		"just before since":     {levels(8, 500, 8, 400), day(9), checker.Pass, "since 2026-01-10", []int{8}},
		"at since":              {levels(8, 500, 8, 400), day(8), checker.Fail, "worse at commit=c8", []int{8}},
	} {
		t.Run(name, func(t *testing.T) {
			trend := of(t, Options{Since: test.since}, store(t, test.throughputs, nil))
			text := expect(t, trend, test.verdict, test.text)
			var steps []int
			for _, step := range trend.Series[0].Figures[0].Steps {
				steps = append(steps, step.Index)
			}
			if !slices.Equal(steps, test.steps) {
				t.Errorf("steps at %v, want %v:\n%s", steps, test.steps, text)
			}
		})
	}
}

func TestUnlikeRunsAreNeverJoinedInSilence(t *testing.T) {
	driver := func(command string) func(*results.Summary) {
		return func(s *results.Summary) { s.Command = "bench run --driver " + command }
	}
	for text, test := range map[string]struct {
		change func(s *results.Summary)
		series int
	}{
		"differ in machine: big, then small":              {func(s *results.Summary) { s.Trials[0].Setup.Machine = "small" }, 2},
		"differ in revision of bench's timing: 1, then 2": {func(s *results.Summary) { s.Trials[0].Setup.Method = 2 }, 2},
		"differ in hold: 1ms, then 5ms":                   {func(s *results.Summary) { s.Trials[0].Load.Hold = "5ms" }, 2},
		"differ in timings: calm, then under faults": {func(s *results.Summary) {
			s.Trials[0].UnderFaults, s.Trials[0].Calm = &results.Figures{}, &results.Figures{}
		}, 2},
		"server version changed from none to 4 at commit=c8": {func(s *results.Summary) { s.Trials[0].Setup.ServerVersion = "4" }, 1},
		"driver's command changed at commit=c8":              {driver("'./other s3cret'"), 1},
	} {
		root := store(t, levels(8, 500, 8, 400), func(i int, s *results.Summary) {
			if s.Trials[0].Recipe = "driver"; i >= 8 {
				test.change(s)
			}
		})
		trend := of(t, Options{}, root)
		said := expect(t, trend, map[int]checker.Verdict{1: checker.Fail, 2: checker.Inconclusive}[test.series], text)
		if len(trend.Series) != test.series || strings.Contains(said, "s3cret") {
			t.Errorf("want %d series and no secret:\n%s", test.series, said)
		}
		expect(t, of(t, Options{Since: day(9)}, root), checker.Pass)
	}
}

func TestMachinesThatTakeTurnsAreEachJudged(t *testing.T) {
	root := store(t, levels(16, 500), func(i int, s *results.Summary) {
		if s.Labels["host"] = "a"; i%2 == 1 {
			s.Labels["host"], s.Trials[0].Setup.Machine, s.Trials[0].Throughput = "b", "small", 100
		}
	})
	expect(t, of(t, Options{}, root), checker.Pass, "(set-up 1): 8 runs", "(set-up 2): 8 runs")
	expect(t, of(t, Options{Labels: map[string]string{"host": "B"}}, root), checker.Pass, "workers: 8 runs", "without the labels asked for")
}

func TestASpoiltRunIsLeftOutAndTheLatestDeniesAPass(t *testing.T) {
	for reason, test := range map[string]struct {
		spoil   func(s *results.Summary)
		verdict checker.Verdict
	}{
		"with a violation": {func(s *results.Summary) { s.Trials[0].Verdict = checker.Fail }, checker.Fail},
		"inconclusive":     {func(s *results.Summary) { s.Trials[0].Verdict = checker.Inconclusive }, checker.Inconclusive},
		"unfinished":       {func(s *results.Summary) { s.Error = "the run ended after 1 of 2 trials" }, checker.Inconclusive},
		"cut short":        {func(s *results.Summary) { s.Trials[0].MeasuredNS = 1e9 }, checker.Inconclusive},
		"with no figures": {func(s *results.Summary) {
			s.Trials[0] = results.Trial{Recipe: "zk", Workers: 8, Report: s.Trials[0].Report, Setup: s.Trials[0].Setup} // of another set-up too
		}, checker.Inconclusive},
		"with no trial": {func(s *results.Summary) { s.Error, s.Trials = "the driver is broken", nil }, checker.Inconclusive},
	} {
		for at, verdict := range map[int]checker.Verdict{5: checker.Pass, 9: test.verdict} {
			trend := of(t, Options{}, store(t, levels(10, 500), func(i int, s *results.Summary) {
				if i == at {
					test.spoil(s)
				}
			}))
			expect(t, trend, verdict, "Left out, "+reason, "9 runs")
		}
	}
}

func TestAFigureThatIsNoLongerMeasuredDeniesAPass(t *testing.T) {
	expect(t, of(t, Options{}, store(t, levels(12, 500), func(i int, s *results.Summary) {
		if i > 9 {
			s.Trials[0].RequestsPerHandoff = nil
		}
	})), checker.Inconclusive, "requests: not measured since commit=c9")
}

func TestAStepNamesAChangeInTheMachinesLoad(t *testing.T) {
	expect(t, of(t, Options{}, store(t, levels(8, 500, 8, 400), func(i int, s *results.Summary) {
		s.Trials[0].CPU = &history.CPU{Harness: 0.1, Machine: 0.3 + 0.7*float64(i/8)}
	})), checker.Fail, "from 30% to 100% busy at commit=c8")
}

func TestAFolderOfAllSorts(t *testing.T) {
	root := store(t, levels(8, 500), nil)
	in := func(name string) string { return filepath.Join(root, name) }
	save(t, &results.Summary{Command: "bench verify", Trials: []results.Trial{trial(1)}}, in("searched"))
	save(t, &results.Summary{Trials: []results.Trial{{Report: checker.Report{Verdict: checker.Pass}}}}, in("log"))
	must(t, errors.Join(
		os.Symlink("7", in("latest")), os.Symlink(".", in("loop")), os.Symlink("gone", in("dangling")),
		os.CopyFS(in("deep/copy"), os.DirFS(in("3"))), os.WriteFile(in("notes.txt"), nil, 0o600),
		os.WriteFile(in("summary.json"), []byte("{\n["), 0o600),
		os.Mkdir(in("pipe"), 0o755), syscall.Mkfifo(in("pipe/summary.json"), 0o600),
	))
	trend := of(t, Options{}, root, in("latest"), in("2/summary.json"), root)
	expect(t, trend, checker.Pass, "8 runs", "from bench verify: "+in("searched"), "not timed by bench run: "+in("log"),
		"it repeats "+in("3"), "summary.json:2", "not a plain file")
	if len(trend.LeftOut) != 5 {
		t.Errorf("left out: %v", trend.LeftOut)
	}
	expect(t, of(t, Options{Since: day(9)}, root), checker.Inconclusive, "no run with figures since")

	for path, want := range map[string]string{in("searched"): "from bench verify", in("gone"): "no such file", t.TempDir(): "found no run"} {
		if _, err := Of(t.Context(), []string{path}, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Of(ctx, []string{root}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
}

func TestOlderRunsAreDatedByTheirFolders(t *testing.T) {
	root := t.TempDir()
	for i, throughput := range slices.Backward(levels(4, 500, 4, 400)) {
		save(t, &results.Summary{Trials: []results.Trial{trial(throughput + float64(i))}}, filepath.Join(root, day(i).Format(results.FolderTime)+"_2"))
	}
	if text := expect(t, of(t, Options{}, root), checker.Fail, "2026-01-01 12:00 to 2026-01-08 12:00"); strings.Contains(text, "Dated only") {
		t.Error(text)
	}
}
