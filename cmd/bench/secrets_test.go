package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"lockbench/internal/testbed"
	"lockbench/results"
)

// chatty is a driver that logs its arguments and its environment. With BREAK
// set, it also prints its arguments in the place of its first grant.
func chatty(t *testing.T) string {
	script := filepath.Join(t.TempDir(), "chatty")
	must(t, os.WriteFile(script, []byte(`#!/bin/sh
env | grep hunter >&2
printf '%s\n' "$@" '  ::error::a' 'b ##[error] ##vso[c] ##teamcity[d]' >&2
[ "$REDIS_PASSWORD $3" = "hunter1 hunter 3" ] || exit 9
`+shellquote.Join(self(t))+` driver --recipe redis-fenced | sed -u "${BREAK:+/token/c $*}"
`), 0o700))
	return "env REDIS_PASSWORD=hunter1 " + script + ` --password=hunter2 --token 'hunter 3' "redis://:hunter4@a?auth=hunter5" unguessable`
}

var ciCommand = regexp.MustCompile(`(?m)^\s*::|##(vso|teamcity)?\[`)

func (p *benchProcess) expectNoCommand() {
	p.t.Helper()
	if output := p.said() + p.stdout.String(); ciCommand.MatchString(output) {
		p.t.Errorf("a CI system would obey:\n%s", output)
	}
}

// withStepSummary returns the path of the run's step summary.
func (p *benchProcess) withStepSummary() string {
	path := filepath.Join(p.t.TempDir(), "step.md")
	p.cmd.Env = append(p.cmd.Env, "GITHUB_STEP_SUMMARY="+path)
	return path
}

// expectInNoPage looks for the argument of chatty's that no pattern takes for a secret.
func expectInNoPage(t *testing.T, dir, step string) {
	t.Helper()
	const text = "unguessable"
	for _, path := range []string{step, filepath.Join(dir, "report.html"), filepath.Join(dir, "summary.md"), filepath.Join(dir, "junit.xml")} {
		content, err := os.ReadFile(path)
		if must(t, err); strings.Contains(string(content), text) {
			t.Errorf("%s is in %s", text, path)
		}
	}
}

func TestADriversSecretsAreNowhereAndItsRunRepeats(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	first := newRun(t, "--backend=redis", "--duration=500ms", "--workers=2", "--driver", chatty(t))
	first.cmd.Env = append(first.cmd.Env, "CI_API_KEY=hunter6")
	step := first.withStepSummary()
	first.finish(0).expectNowhere("hunter")
	expectInNoPage(t, first.out, step)

	saved := filepath.Join(first.out, "scenario.yaml")
	newRun(t, saved).finish(2, "set REDIS_PASSWORD, DRIVER_PASSWORD, DRIVER_TOKEN, DRIVER_URL_PASSWORD, DRIVER_AUTH in")
	_, line, _ := strings.Cut(first.stdout.String(), "Repeat with: bench run ")
	flags, err := shellquote.Split(line)
	must(t, err)
	for _, args := range [][]string{{saved}, flags} {
		again := newRun(t, args...)
		again.cmd.Env = append(again.cmd.Env,
			"REDIS_PASSWORD=hunter1", "DRIVER_PASSWORD=hunter2", "DRIVER_TOKEN=hunter 3", "DRIVER_URL_PASSWORD=hunter4", "DRIVER_AUTH=hunter5")
		again.finish(0, line).expectNowhere("hunter")
	}
}

func TestABrokenDriverShowsNoSecretAndGivesNoCommand(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	p := newRun(t, "--backend=redis", "--duration=1h", "--variant", "a=BREAK=1 "+chatty(t))
	p.finish(2, "other than a reply", "unguessable", "error::a").expectNowhere("hunter")
	p.expectNoCommand()

	check := newRun(t)
	check.cmd.Args = []string{"bench", "check", p.out, "--out", check.out}
	step := check.withStepSummary()
	check.finish(3).expectNoCommand()
	expectInNoPage(t, check.out, step)
	expectInNoPage(t, p.out, step)
}

func TestARunThatWasStoredWithItsSecretsIsShownWithout(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	must(t, os.CopyFS(dir, os.DirFS("testdata/stored/v1")))
	stored, err := results.Load(dir)
	must(t, err)
	stored.Command, stored.Error = "bench run --driver 'lock --password=hunter2' --seed 1", "open: ##[error] hunter2 is wrong"
	must(t, stored.Save(dir))
	for _, args := range [][]string{{"check", dir}, {"check", dir, "--json"}, {"compare", dir, dir, "--markdown"}, {"compare", dir, dir}} {
		p := newRun(t)
		p.cmd.Args = append([]string{"bench"}, args...)
		step := p.withStepSummary()
		p.finish(3, "is wrong").expectNoCommand()
		page, err := os.ReadFile(step)
		if must(t, err); strings.Contains(p.stdout.String()+string(page), "hunter2") {
			t.Errorf("%v shows it:\n%s\n%s", args, &p.stdout, page)
		}
	}
	again := newRun(t)
	again.cmd.Args = []string{"bench", "check", dir, "--out", again.out}
	if saved := again.finish(3).summary(); strings.Contains(saved.Command+saved.Error, "hunter2") {
		t.Errorf("a new summary has it: %s; %s", saved.Command, saved.Error)
	}
}

func TestAMistypedCommandLineShowsNoSecret(t *testing.T) {
	inScratch(t)
	must(t, os.WriteFile("key.yaml", []byte("lock --token hunter2: a"), 0o600))
	for _, args := range [][]string{
		{"run", "--driver", "env", "PASSWORD=hunter2"}, {"run", "--driver", "lock", "-password=hunter2"}, {"run", "lock --token hunter2"},
		{"run", "--backend=redis", "--driver", "lock --token 'hunter2"}, {"run", "--workers", "TOKEN=hunter2"}, {"run", "key.yaml"},
	} {
		var said strings.Builder
		if code := execute(t.Context(), args, &console{out: &said, err: &said}); code != exitCouldNotRun || strings.Contains(said.String(), "hunter2") {
			t.Errorf("%q: exit code %d and %q", args, code, &said)
		}
	}
	benchSays(t, exitCouldNotRun, `not "random"`, "run", "--key-choice=random")
}
