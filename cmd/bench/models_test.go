package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lockbench/catalog"
	"lockbench/cluster"
	"lockbench/cluster/zookeeper"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/results"
)

const modelScripts = "../../examples/models"

func TestWhatCannotBeTriedOnAModelIsRefused(t *testing.T) {
	inScratch(t)
	saveScript(t, "rw.yaml", "a write", "a downgrade")
	saveScript(t, "plain.yaml", "a acquire")
	for args, want := range map[string]string{
		"run --model=latch":          "the models are",
		"run --workers-per-client=0": "from 1 to",
		"run --workers=4 --workers-per-client=4 --nemesis=cut-client": "count as one",
		"run --recipe=memory --model=semaphore:3":                     `lacks the ability "semaphore"`,
		"replay plain.yaml --recipe=memory --model=election":          `lacks the ability "election"`,
		"replay plain.yaml --model=semaphore:101":                     "at most 100 permits",
		"replay rw.yaml":                "step 1 (a write) needs --model rw",
		"verify --model=rw":             "no scripts for --model rw",
		"verify --workers-per-client=2": "no scripts for --workers-per-client",
	} {
		benchSays(t, exitCouldNotRun, want, strings.Fields(args)...)
	}
}

// All share one ensemble, which no fault here hits.
func TestModelsAndSharedClients(t *testing.T) {
	t.Parallel()
	servers := "--connect=" + strings.Join(testbed.Start(t, zookeeper.Service{}, testbed.Local, cluster.Options{}).Endpoints(), ",")
	g := &recipetest.Group{T: t}
	defer g.Wait()
	for model, figure := range map[string]string{
		"mutex": "locks/s", "reentrant": "locks/s", "rw": "write p99", "semaphore:2": "in use", "election": "no leader for",
	} {
		g.Start("run of "+model, func(t *testing.T) {
			// In a mix every call goes through a driver, as none of the scripts' below does.
			run := newRun(t, servers, "--model", model, "--workers=6", "--workers-per-client=2",
				"--mix", "--leases=20s,30s", "--duration=300ms", "--warmup=0").finish(0, figure)
			benchSays(t, 0, figure, "check", run.out)
		})
	}
	g.Wait() // the servers are warm now, and can keep a short lease

	const lease = "--lease=4s"
	byModel := map[string][]string{}
	for _, bug := range catalog.ModelBugs() {
		path, model := filepath.Join(modelScripts, bug.Defect.Script), cmp.Or(bug.Defect.Model, "mutex")
		byModel[model] = append(byModel[model], path)
		g.Start(bug.Name, func(t *testing.T) {
			trial, output := playScripts(t, bug.Name, "3", path, servers, "--model", model, lease)
			if !slices.ContainsFunc(trial.Failures, func(f results.Failure) bool { return f.Check == bug.Defect.Check }) {
				t.Errorf("%s never failed:\n%s", bug.Defect.Check, output)
			}
		})
	}
	for model, paths := range byModel {
		g.Start("scripts of "+model, func(t *testing.T) {
			trial, output := playScripts(t, "zk", "3", append(paths, servers, "--model", model, lease)...)
			if slices.ContainsFunc(trial.Played, func(p results.Played) bool { return p.Failed > 0 || p.Passed == 0 }) {
				t.Errorf("a script failed, or never passed:\n%s", output)
			}
		})
	}
	g.Start("a frozen client", func(t *testing.T) {
		path := saveScript(t, filepath.Join(t.TempDir(), "s.yaml"),
			"a acquire", "a2 acquire", "b acquire", "a freeze", "wait 1.05", "wait grant", "a thaw", "a kill")
		trial, output := playScripts(t, "zk-cohort", "3", path, servers, lease)
		if played := trial.Played[0]; played.Failed > 0 || played.Passed == 0 {
			t.Errorf("it failed, or never passed:\n%s", output)
		}
	})
	g.Start("a fault on a holder that shares", func(t *testing.T) {
		run := newRun(t, servers, lease, "--workers=4", "--workers-per-client=2", "--nemesis=delay:holder", "--think=20ms")
		if err := run.cmd.Run(); !slices.Contains([]int{0, 3}, run.cmd.ProcessState.ExitCode()) {
			t.Fatalf("%v:\n%s", err, run.said())
		}
		confirms := func(f results.Fault) bool { return f.Confirmed && f.Name() == "delay:holder" }
		if !slices.ContainsFunc(run.summary().Trials[0].Faults, confirms) {
			t.Errorf("it was never confirmed:\n%s", &run.stdout)
		}
	})
	g.Start("a lock that cannot share", func(t *testing.T) {
		newRun(t, servers, "--recipe=zk-tutorial", "--workers-per-client=2").finish(2, `lacks the ability "shared"`)
	})
}
