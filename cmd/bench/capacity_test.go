package main

import (
	"encoding/json"
	"syscall"
	"testing"

	"lockbench/internal/testbed"
	"lockbench/results"
)

func TestCapacityRefusesBadRequestsBeforeStartingAnything(t *testing.T) {
	refuses(t, "capacity", map[string]string{"--p99=0": "--p99", "--p99=50": "with its unit", "--rate=-1": "--rate", "--nemesis=kill": "unknown flag"})
}

// The target is so lax that rates above 125 meet it for the length of a step.
func TestCapacityIsNoMoreThanTheHoldsAllow(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	p := newCommand(t, "capacity", "--recipe=redis-fenced", "--hold=8ms", "--p99=5s", "--rate=5", "--duration=10s", "--json").finish(0, "step 1")
	var printed results.Summary
	must(t, json.Unmarshal(p.stdout.Bytes(), &printed))
	if got := printed.Trials[0]; len(printed.Trials) != 1 || *got.Capacity < 5 || *got.Capacity >= 125 || len(got.Curve.Steps) < 2 {
		t.Errorf("got %v from %+v", *got.Capacity, got.Curve)
	}
	newCommand(t, "check", p.out).finish(0)
}

func TestALockThatBreaksHasNoCapacity(t *testing.T) {
	needs(t, testbed.Local, "redis-spin")
	t.Parallel()
	p := newCommand(t, "capacity", "--recipe=redis-spin", "--lease=100ms", "--hold=400ms", "--workers=3", "--duration=16s").finish(1, "violated exclusion")
	if got := p.summary().Trials[0]; got.Capacity != nil {
		t.Errorf("got %v", *got.Capacity)
	}
}

func TestAnInterruptedSearchForCapacityIsSavedAndNoPass(t *testing.T) {
	testbed.Need(t, nil)
	t.Parallel()
	p := newCommand(t, "capacity", "--recipe=memory", "--hold=8ms", "--duration=12s").start(", at ")
	must(t, p.cmd.Process.Signal(syscall.SIGINT))
	if got := p.finish(3, "interrupted").summary().Trials[0]; got.Curve == nil || got.Acquisitions == 0 {
		t.Errorf("got %+v", got)
	}
}
