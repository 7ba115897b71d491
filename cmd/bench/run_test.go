package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"lockbench/catalog"
	"lockbench/checker"
	"lockbench/cluster"
	"lockbench/internal/testbed"
	"lockbench/results"
)

// needs skips or fails the test unless the recipes' servers can be started.
func needs(t *testing.T, runtime cluster.Runtime, recipes ...string) {
	t.Helper()
	for _, name := range recipes {
		recipe, err := catalog.Find(name)
		must(t, err)
		testbed.Require(t, recipe.Service, runtime)
	}
}

func TestRunPrintsTheSummaryAloneAndSavesAScenarioThatRuns(t *testing.T) {
	first := newRun(t, "--recipe=Memory", "--workers=2,3", "--duration=200ms", "--warmup=0", "--json").finish(0)
	var printed results.Summary
	must(t, json.Unmarshal(first.stdout.Bytes(), &printed))
	if len(printed.Trials) != 2 || printed.Trials[1].Dir != "memory-3w-1" || printed.Trials[1].WakeupsPerHandoff != nil {
		t.Errorf("got %+v", printed)
	}
	_, err := os.Stat(filepath.Join(first.out, "report.html"))
	must(t, err)
	newRun(t, filepath.Join(first.out, "scenario.yaml")).finish(0, printed.Command)
}

func TestRunRefusesBadRequestsBeforeStartingAnything(t *testing.T) {
	for args, want := range map[string]string{
		"--wrokers=3":   "unknown flag",
		"--duration=10": "with its unit",
		"--recipe=nope": "bench list",
		"--recipe=redis-spin --nemesis=partition": "only one node",
		"--nemesis=pause,partition --duration=1s": "too short",
		"--nodes=4":                                    "3 or 5",
		"--driver=true":                                "--backend",
		"--connect=127.0.0.1:1 --nemesis=kill":         "never those of --connect",
		"--recipe=zk,redis-spin --connect=127.0.0.1:1": "every recipe",
		"missing.yaml":                                 "missing.yaml",
	} {
		p := newRun(t, strings.Fields(args)...).finish(2, want)
		if _, err := os.Stat(p.out); err == nil {
			t.Errorf("%s: it made a folder", args)
		}
	}
}

func TestRunSaysWhatToDoWithNoServerAndNoEngine(t *testing.T) {
	p := newRun(t)
	p.cmd.Env = append(p.cmd.Env, "PATH=/nonexistent")
	p.cmd.Args = append(p.cmd.Args, "--runtime=local")
	p.finish(2, "apt-get install zookeeper")

	p = newRun(t, "--runtime=docker")
	p.cmd.Env = append(p.cmd.Env, "DOCKER_HOST=unix://"+filepath.Join(p.tmp, "none.sock"))
	p.finish(2, "no Docker engine answers")
}

func TestOutNeverOverwritesARun(t *testing.T) {
	first := newRun(t, "--recipe=memory", "--duration=100ms", "--warmup=0", "--seed=1").finish(0)
	newRun(t, "--recipe=memory", "--out", first.out).finish(2, first.out)
	if got := first.summary().Trials[0].Seed; got != 1 {
		t.Errorf("the first run now has the seed %d", got)
	}
}

func TestEveryRecipeRunsInEachRuntime(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		// In docker one recipe a topology is enough: the clients are the same.
		recipes := []string{"zk", "redis-fenced", "redlock", "pg-advisory", "mysql-get-lock", "etcd"}
		if runtime == testbed.Local {
			recipes = nil
			for _, recipe := range catalog.Recipes() {
				if recipe.Defect == nil && recipe.Service != nil && recipe.Name != "zk-tutorial" {
					recipes = append(recipes, recipe.Name)
				}
			}
		}
		needs(t, runtime, recipes...)
		newRun(t, "--recipe", strings.Join(recipes, ","), "--runtime", runtime.Name(), "--workers=4", "--duration=700ms", "--warmup=0", "--think=1ms").finish(0)
	})
}

func TestSoundLocksSurviveEveryFault(t *testing.T) {
	// A duration of 0 is the default, which has to reach every target.
	for recipe, duration := range map[string]string{"zk": "35s", "zk-handoff": "35s", "redis-fenced": "0"} {
		t.Run(recipe, func(t *testing.T) {
			needs(t, testbed.Local, recipe)
			t.Parallel()
			p := newRun(t, "--recipe", recipe, "--nemesis=all", "--seed=1", "--duration", duration).finish(0)
			if unreached := p.summary().Trials[0].Unreached; len(unreached) > 0 != strings.Contains(p.stdout.String(), "would also try") || len(unreached) > 0 == (duration == "0") {
				t.Errorf("in %s it did not reach %v:\n%s", duration, unreached, &p.stdout)
			}
		})
	}
}

func TestEveryPlantedBugIsCaught(t *testing.T) {
	for _, bug := range catalog.NemesisBugs() {
		t.Run(bug.Name, func(t *testing.T) {
			needs(t, testbed.Local, bug.Name)
			t.Parallel()
			got := newRun(t, "--recipe", bug.Name, "--nemesis=all", "--duration=60s", "--fail-fast", "--seed=1").finish(1).summary().Trials[0]
			if got.Checks[bug.Defect.Check].Verdict != checker.Fail {
				t.Errorf("%s did not fire: %+v", bug.Defect.Check, got.Checks)
			}
		})
	}
}

func TestTheLibraryLockIsCaughtWithTwoHolders(t *testing.T) {
	needs(t, testbed.Local, "zk-library")
	t.Parallel()
	p := newRun(t, "--recipe=zk-library", "--nemesis=cut-client", "--fail-fast").finish(1, "cut-client")
	if spans := p.summary().Trials[0].Checks[checker.Exclusion].Witnesses[0].Spans; len(spans) < 2 || spans[0].Worker == spans[1].Worker {
		t.Errorf("the witness names %+v", spans)
	}
}

func TestABrokenDriverIsNeverBlamedOnTheLock(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	serve := shellquote.Join(self(t), "driver", "--recipe", "redis-fenced")
	for name, c := range map[string]struct{ driver, want string }{
		"missing":  {"no-such-driver", "not found"},
		"chatters": {serve + " | sed -u '50i hello there'", "hello there"},
		"dies":     {"timeout -s KILL 3 " + serve, "driver is broken"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRun(t, "--driver", c.driver, "--backend=redis", "--duration=1m").finish(2, c.want)
		})
	}
}
