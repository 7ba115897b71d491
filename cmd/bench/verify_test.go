package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"lockbench/checker"
	"lockbench/internal/testbed"
	"lockbench/results"
	"lockbench/verify"
)

func TestVerifyRefusesBadRequestsBeforeStartingAnything(t *testing.T) {
	inScratch(t)
	saveScript(t, "known/cut.yaml", "a acquire", "a cut")
	saveScript(t, "typo.yaml", "a acquire", "a relase")
	must(t, os.WriteFile("keys.yaml", []byte("workers: 0\nshard: 3/2"), 0o600))
	must(t, os.WriteFile("variants.yaml", []byte("variant: old=./a\nbackend: redis"), 0o600))
	for args, want := range map[string]string{
		"nowhere.yaml":         "was taken for a scenario file",
		"keys.yaml":            `not "3/2"`,
		"keys.yaml --shard=0":  `not "0"`,
		"variants.yaml":        "variants are for bench compare",
		"--accept=typo.yaml":   "typo.yaml: line 3",
		"--accept=known":       "known/cut.yaml on memory: ",
		"--accept=nowhere":     "nowhere",
		"--nemesis=cut-client": "memory: the fault cut-client cannot apply",
		"--lanes=5000":         "--lanes is 5000; it must be from 0 to 4096",
		"--duration=-1s":       "--duration is -1s",
		"--require=fairness":   "fairness",
		"--workers=3":          "unknown flag",
	} {
		benchSays(t, exitCouldNotRun, want, append([]string{"verify", "--recipe=memory"}, strings.Fields(args)...)...)
	}
	if _, err := os.Stat("runs"); err == nil {
		t.Error("a folder was made")
	}
}

func TestASearchShowsANewStageOrFindingButNotEveryScript(t *testing.T) {
	var said strings.Builder
	d := newDisplay(&said)
	p := verify.Progress{Lock: 1, Locks: 2, Name: "zk", Standing: verify.Standing{Stage: "searching", ToEnumerate: 200}}
	for _, findings := range []int{0, 0, 1} {
		p.Scripts, p.Enumerated, p.Findings = p.Scripts+100, p.Enumerated+50, findings
		d.showSearch(p)
		d.at = d.at.Add(-plainSoonest)
	}
	const want = "[1/2] zk  searching  100 scripts, 25% enumerated, 0 findings\n" +
		"[1/2] zk  searching  300 scripts, 75% enumerated, 1 finding\n"
	if said.String() != want {
		t.Errorf("got %q", &said)
	}
}

func TestAnInterruptedSearchIsNoPass(t *testing.T) {
	p := newCommand(t, "verify", "--recipe=memory", "--lease=1h", "--shard=1/2").start("starting")
	must(t, p.cmd.Process.Signal(os.Interrupt))
	summary := p.finish(3, "INCONCLUSIVE", "interrupt", "bench verify --shard 1/2 --recipe memory").summary()
	if summary.Verdict != checker.Inconclusive || summary.Trials[0].Failures == nil {
		t.Errorf("got %+v", summary)
	}
	inScratch(t)
	benchSays(t, 0, "report.html", "report", p.out)
	benchSays(t, exitCouldNotRun, "bench verify, which measures nothing", "compare", p.out, p.out)
	benchSays(t, exitCouldNotRun, "keeps only the plays of findings", "check", p.out)
}

func TestAnAcceptedScriptThatNoLongerFailsIsNamed(t *testing.T) {
	inScratch(t)
	saveScript(t, "known/mended.yaml", "a acquire", "b acquire")
	benchSays(t, 3, "known/mended.yaml no longer fails",
		"verify", "--recipe=memory", "--lease=200ms", "--duration=10ms", "--accept=known")
}

func TestASearchWithABrokenDriverCannotRunAndShowsNoSecret(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	p := newCommand(t, "verify", "--backend=redis", "--driver", chatty(t))
	p.cmd.Env = append(p.cmd.Env, "BREAK=1")
	step := p.withStepSummary()
	must(t, os.WriteFile(step, nil, 0o600))
	p.finish(exitCouldNotRun, "the driver is broken").expectNowhere("hunter")
	p.expectNoCommand()
	expectInNoPage(t, p.out, step)
}

func TestAFindingIsRepeatedByItsCommandAndCanBeAccepted(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	lock := []string{"--recipe=bug-redis-cancel-leak", "--nemesis=cancel", "--lease=500ms"}
	first := newCommand(t, "verify", append(lock, "--fail-fast")...).
		finish(1, "Finding 1: ", "Likely cause: ", "Usual fix: ", "FAIL: bug-redis-cancel-leak violated")
	found := first.summary().Trials[0].Failures[0]
	again, err := shellquote.Split(found.Command)
	must(t, err)
	// A stall can leave one play in doubt.
	replay := newCommand(t, again[1], append(again[2:], "--times=5")...).start("Results go to")
	defer replay.finish(1, found.Check+" failed")

	second := newCommand(t, "verify", append(lock, "--duration=5s", "--accept", filepath.Join(first.out, "findings"))...)
	// A busy machine may cut the search short, but what it finds is accepted all the same.
	code := 0
	if second.cmd.Run() != nil {
		code = second.cmd.ProcessState.ExitCode()
	}
	accepted := slices.ContainsFunc(second.summary().Trials[0].Failures, func(f results.Failure) bool {
		return f.Accepted && f.Check == found.Check && f.Kind == found.Kind
	})
	if code != 3 && (code != 0 || !accepted) {
		t.Errorf("exit code %d:\n%s%s", code, second.said(), &second.stdout)
	}
	second.expectNothingLeft()
}
