package script_test

import (
	"math"
	"strings"
	"testing"

	. "lockbench/script"
)

func TestPossibleScriptsAreAccepted(t *testing.T) {
	for _, steps := range []string{
		"a acquire; a stall request 1; a release; wait 0.5; a acquire; b acquire; a deliver",
		"a acquire; a acquire; a hold 2; a release; a acquire; a cancel",
		"a cancel reply 2; a acquire; wait message; a release",
		"a acquire; a cancel request; a cancel",
		"a cut; a clock -1; a reset; a freeze; a heal; a acquire",
		"a acquire; a stall request; a release; a kill; b acquire; a deliver",
		"a acquire; a freeze; a cut; a thaw; a freeze; a kill; b acquire; wait grant",
		"a stall request; a stall reply; a acquire; a deliver; a deliver",
		"a drop reply; a heal; a slow 1; a heal; a stall reply; a heal; a acquire",
		"a acquire; leader partition; a strand; follower kill; wait failover; servers heal; a heal; servers bridge",
		"servers slow 0.1; servers heal; leader clock +2; servers heal; servers compact; a acquire",
		"crowd slow 0.1; crowd hammer; crowd release",
		"crowd acquire; crowd release",
		"a acquire; a acquire; a release; a release",
		"a2 write; a read; a2 downgrade; a freeze; a thaw; a2 release",
		"crowd campaign; a observe; crowd resign",
		"a acquire; crowd size 100; crowd acquire",
		"a acquire; b reset; c reset; d reset; e reset; f reset; g reset; h reset; crowd hammer",
		"a acquire; a clock +1000; a slow 100; wait 60; a hold 40; wait grant",
		"a acquire; wait 90.2" + strings.Repeat("; wait 0.1", MaxSteps-2),
	} {
		if _, err := Parse(strings.Split(steps, "; ")...); err != nil {
			t.Errorf("%.100s: %v", steps, err)
		}
	}
}

func TestImpossibleScriptsAreRefused(t *testing.T) {
	for steps, want := range map[string]string{
		"a acquire; b acquir":                              `step 2, "b acquir": unknown word`,
		"crowd acquire; crowd size 9":                      "the crowd's size comes once, before its other steps",
		"crowd size 9; crowd size 9; crowd acquire":        "the crowd's size comes once",
		"crowd size 101; crowd acquire":                    "a crowd's size is a whole number from 1 to 100",
		"a acquire; b release":                             `step 2, "b release": b neither holds the lock`,
		"a acquire; a release; a release":                  `step 3, "a release": a neither holds`,
		"a acquire; a cancel; a hold 1":                    `step 3, "a hold 1": a neither holds`,
		"a cancel; a acquire":                              `step 1, "a cancel": a neither holds`,
		"a cancel reply; b acquire":                        `step 1, "a cancel reply 1": a has no acquire to cancel`,
		"a acquire; a kill; a acquire":                     `step 3, "a acquire": a was killed`,
		"a acquire; a cut; a kill; a heal":                 `step 4, "a heal": a was killed`,
		"a freeze; a acquire":                              `step 2, "a acquire": a is frozen`,
		"a acquire; a2 release":                            "a2 neither holds",
		"a2 acquire; a freeze; a2 release":                 "a2 is frozen",
		"a2 acquire; a2 cut":                               "cut hits all threads of a client; write it for a",
		"a read; a downgrade":                              "a does not write",
		"a write; a downgrade; a downgrade":                "a does not write",
		"a acquire; a freeze; a release":                   "a is frozen",
		"a acquire; a freeze; a cancel":                    "a is frozen",
		"a acquire; a freeze; a hold 1":                    "a is frozen",
		"a freeze; a freeze":                               "a is already frozen",
		"a freeze; a heal; a thaw":                         "a is not frozen",
		"a stall reply; b deliver":                         "b has no stalled message",
		"a stall reply; a deliver; a deliver":              `step 3, "a deliver": a has no stalled`,
		"a stall reply; a heal; a deliver":                 "a has no stalled message",
		"a reset; a heal":                                  "a has no fault to heal",
		"a freeze; a thaw; a heal":                         "a has no fault to heal",
		"a cut; a heal; a heal":                            `step 3, "a heal"`,
		"servers compact; servers heal":                    "the servers have no fault to heal",
		"a strand":                                         "no fault on a server is in force",
		"leader kill; servers heal; wait failover":         "no fault on a server is in force",
		"a cut replies; wait message":                      "no step has aimed at a message",
		"a drop reply; a heal; wait message":               "no step has aimed at a message",
		"leader partition; follower partition":             "already split",
		"leader partition in; servers bridge":              "already split",
		"servers bridge; leader pause; majority partition": "already split",
		"crowd slow 1; crowd release":                      "the crowd has not asked",
		"crowd hammer; crowd release; crowd release":       `step 3, "crowd release"`,
		"a cut; wait 1":                                    "nobody acquires",
		"a acquire; wait 60; a hold 40.1":                  `"a hold 40.1": the waits and holds of a script add up`,

		"a cut; b cut; c cut; d cut; e cut; f cut; g cut; h cut; i cut": `"i cut": a script names at most 8 clients`,
		"a acquire" + strings.Repeat("; a reset", MaxSteps):             "at most 100 steps",
	} {
		_, err := Parse(strings.Split(steps, "; ")...)
		wantError(t, steps, err, want)
	}
}

func TestStepsBuiltInCodeAreHeldToTheGrammar(t *testing.T) {
	acquire := Step{Who: "a", Verb: Acquire}
	for _, step := range []Step{
		{},
		{Who: "A", Verb: Acquire},
		{Who: "a", Verb: "acquire key"},
		{Who: "a", Verb: Acquire, Leases: 1},
		{Who: "a", Verb: Acquire, Key: "\xff"},
		{Who: "a", Verb: Release, Key: "key"},
		{Who: "a", Verb: Drop, Way: Out},
		{Who: "a", Verb: Drop, Nth: 1},
		{Who: "a", Verb: Cut, Way: In, Nth: 1},
		{Who: "a", Verb: Cut, Way: 3},
		{Who: "a", Verb: Wait, Leases: 1},
		{Verb: Wait, Leases: math.NaN()},
		{Verb: Wait, Leases: 1, Until: Grant},
		{Who: Follower, Verb: Partition, Way: In},
	} {
		wantError(t, step.String(), Script{Steps: []Step{acquire, step}}.Validate(), "step 2, ")
	}
	long := Script{Steps: make([]Step, MaxSteps+1)}
	wantError(t, "too many steps", long.Validate(), "at most 100 steps")
	wantError(t, "no steps", Script{}.Validate(), "no steps")
}
