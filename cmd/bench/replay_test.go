package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/shirou/gopsutil/v4/process"

	"lockbench/checker"
	"lockbench/internal/testbed"
	"lockbench/results"
)

// saveScript writes a script's file, and returns its path.
func saveScript(t *testing.T, path string, steps ...string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("steps:\n- "+strings.Join(steps, "\n- ")+"\n"), 0o600))
	return path
}

func TestReplayRefusesBadRequestsBeforeStartingAnything(t *testing.T) {
	inScratch(t)
	saveScript(t, "all/cut.yaml", "a acquire", "a cut")
	saveScript(t, "all/typo.yaml", "a acquire", "a relase")
	saveScript(t, "plain.yaml", "a acquire")
	for args, want := range map[string]string{
		"":                            "at least 1 arg",
		"nowhere.yaml":                "nowhere.yaml",
		"all":                         "all/typo.yaml: line 3",
		"all/cut.yaml":                "all/cut.yaml on memory: ",
		"all/cut.yaml --nemesis=kill": "cut-client",
		"plain.yaml --times=0":        "--times is 0; it must be from 1 to 100000",
		"plain.yaml --lanes=5000":     "--lanes is 5000; it must be from 0 to 4096",
		"plain.yaml --workers=3":      "unknown flag",
	} {
		benchSays(t, exitCouldNotRun, want, append([]string{"replay", "--recipe=memory"}, strings.Fields(args)...)...)
	}
	for _, name := range "abcdefghijk" {
		saveScript(t, "many/"+string(name)+".yaml", "a acquire")
	}
	benchSays(t, exitCouldNotRun, "1100000 plays; the limit is", "replay", "many", "--recipe=memory", "--times=100000")
	if _, err := os.Stat("runs"); err == nil {
		t.Error("a folder was made")
	}
}

func TestAReplayThatPasses(t *testing.T) {
	dir := t.TempDir()
	one := saveScript(t, filepath.Join(dir, "a/hand off.yaml"), "a acquire", "b acquire", "a release")
	saveScript(t, filepath.Join(dir, "b/Hand off.yml"), "a acquire")
	first := newCommand(t, "replay", dir, one, "--recipe=memory", "--times=2", "--json").finish(0)
	var printed results.Summary
	must(t, json.Unmarshal(first.stdout.Bytes(), &printed))
	trial := printed.Trials[0]
	if trial.Scripts != 4 || len(trial.Played) != 2 || trial.Played[1].Passed != 2 || trial.Failures == nil {
		t.Fatalf("got %+v", trial)
	}
	fileSays(t, filepath.Join(first.out, trial.Played[0].Script), "- a release")
	fileSays(t, filepath.Join(first.out, "junit.xml"), `tests="2" failures="0"`)

	again, err := shellquote.Split(printed.Command)
	must(t, err)
	newCommand(t, again[1], again[2:]...).finish(0, "3 a release", "passed 2 of 2", printed.Command)

	inScratch(t)
	must(t, os.Remove(filepath.Join(first.out, "report.html")))
	benchSays(t, 0, "report.html", "report", first.out)
	fileSays(t, filepath.Join(first.out, "report.html"), "3 a release")
	benchSays(t, 0, "PASS", "check", filepath.Join(first.out, trial.Played[0].Shown.History))
	benchSays(t, exitCouldNotRun, "measures nothing", "compare", first.out, first.out)
}

func TestAReplayFailsOnlyTheBrokenLock(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	// The overlap lasts so long that no stall of a busy machine explains it.
	path := saveScript(t, filepath.Join(t.TempDir(), "cut.yaml"), "a acquire", "b acquire", "a cut", "wait 2.5")
	p := newCommand(t, "replay", path, "--times=2", "--lease=1s", "--fail-fast",
		"--recipe=redis-fenced,bug-redis-silent-loss,redis-spin")
	p.finish(1, " held", "✗ exclusion is violated from here", "FAIL: bug-redis-silent-loss violated exclusion")
	trials := p.summary().Trials
	if len(trials) != 2 || trials[0].Verdict == checker.Fail {
		t.Fatalf("got %+v", trials)
	}
	if !slices.ContainsFunc(trials[1].Failures, func(f results.Failure) bool {
		return f.Check == checker.Exclusion && f.Script == "scripts/cut.yaml" && f.Steps == 4 && f.Gates
	}) {
		t.Errorf("got %+v", trials[1].Failures)
	}
	newCommand(t, "check", filepath.Join(p.out, trials[1].Played[0].Shown.History)).finish(1, "while a held it")
}

func TestAStepThatCannotHappenIsNoPass(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	path := saveScript(t, filepath.Join(t.TempDir(), "s.yaml"), "a drop request 99", "a acquire")
	newCommand(t, "replay", path, "--recipe=redis-fenced").
		finish(3, "step 1 (a drop request 99) could not happen: a sent only", "inconclusive in 1 of 1")
}

func TestAnInterruptedReplayIsNoPass(t *testing.T) {
	dir := t.TempDir()
	saveScript(t, filepath.Join(dir, "long.yaml"), "a acquire", "wait 100")
	p := newCommand(t, "replay", dir, "--recipe=memory", "--lease=1h").start("starting")
	must(t, p.cmd.Process.Signal(os.Interrupt))
	if summary := p.finish(3, "INCONCLUSIVE", "interrupt").summary(); summary.Verdict != checker.Inconclusive {
		t.Errorf("got %+v", summary)
	}
}

func TestAReplayShowsNoSecretOfADriver(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	path := saveScript(t, filepath.Join(t.TempDir(), "s.yaml"), "a acquire")
	for variable, code := range map[string]int{"BREAK=": 0, "BREAK=1": exitCouldNotRun} {
		p := newCommand(t, "replay", path, "--backend=redis", "--driver", chatty(t))
		p.cmd.Env = append(p.cmd.Env, variable)
		step := p.withStepSummary()
		must(t, os.WriteFile(step, nil, 0o600))
		p.finish(code).expectNowhere("hunter")
		p.expectNoCommand()
		expectInNoPage(t, p.out, step)
	}
}

func TestAReplayThatIsStoppedLeavesNoDriverFrozenOrNot(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 3, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			needs(t, testbed.Local, "redis-fenced")
			t.Parallel()
			path := saveScript(t, filepath.Join(t.TempDir(), "s.yaml"), "a acquire", "b acquire", "a freeze", "wait 100")
			// The shell stays, so that the driver is no child of bench's.
			driver := shellquote.Join(self(t), "driver", "--recipe=redis-fenced") + "; true"
			p := newCommand(t, "replay", path, "--times=30", "--lanes=30", "--backend=redis", "--driver", driver).start("Results go to")
			var family []*process.Process
			testbed.Eventually(t, "a driver is frozen", func() bool {
				family = descendants(&process.Process{Pid: int32(p.cmd.Process.Pid)})
				return slices.ContainsFunc(family, func(member *process.Process) bool { return inState(member, process.Stop) })
			})
			must(t, p.cmd.Process.Signal(signal))
			p.finish(code)
			testbed.Eventually(t, "all has gone", func() bool {
				left, _ := filepath.Glob(filepath.Join(p.tmp, "*"))
				return len(left) == 0 && !slices.ContainsFunc(family, func(member *process.Process) bool {
					running, _ := member.IsRunning()
					return running && !inState(member, process.Zombie)
				})
			})
		})
	}
}

func descendants(of *process.Process) (all []*process.Process) {
	children, _ := of.Children() // it may have gone
	for _, child := range children {
		all = append(append(all, child), descendants(child)...)
	}
	return all
}

func inState(p *process.Process, state string) bool {
	states, _ := p.Status() // it may have gone
	return slices.Contains(states, state)
}
