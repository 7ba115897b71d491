package search

import (
	"fmt"
	"strings"
	"time"

	"lockbench/script"
)

// longScripts take too long to come last, or have a crowd.
func longScripts(lease time.Duration) (scripts []script.Script) {
	scripts = append(scripts, Hammering())
	for _, text := range []string{
		// Holds, waits and idle times of ten leases and more, and what follows them.
		"a acquire; b acquire; a hold 2",
		"a acquire; b acquire; a hold 16",
		"a acquire; a hold 11; b acquire",
		"b acquire; a acquire; c acquire; b hold 12; b release; a hold 1.5",
		"b acquire; a acquire; c acquire; b hold 12; b release; a cut; wait 1.5",
		"b acquire; a acquire; b hold 3; b release; b acquire; a cut; wait 1.5",
		"b acquire; a acquire; b hold 12; a blackhole reply 1; b release",
		"b acquire; a acquire; b hold 12; b cut; wait 1.5",
		"a acquire; b acquire; a hold 12; a cut; wait 1.5",
		"a acquire; a release; wait 13; a acquire; b acquire; a hold 1.5",
		"a acquire; a release; wait 13; b acquire; a acquire; b release",
		"a acquire; a release; a acquire; a release; b acquire; b release; wait 3; a acquire",
		// Long absences, and a long bad patch.
		waiting + "; a cut; wait 10; a heal; wait 0.5",
		holding + "; a cut; a release; wait 10; a heal; wait 0.5",
		waiting + "; a freeze; wait 10; a thaw; wait 0.5",
		holding + ";" + strings.Repeat("a drop request 1; wait 0.45;", 20) + pastLease,
		holding + "; a slow 0.05; wait 6; a cut; wait 1.5",
		waiting + ";" + strings.Repeat("a reset; wait 0.3;", 20),
		// A crowd: arriving all at once, and behind a victim.
		"crowd acquire; crowd release; crowd acquire; crowd release; crowd acquire; crowd release; crowd acquire",
		"a acquire; crowd acquire; a cut; wait 1.5",
		"a acquire; crowd acquire; a kill",
		"b acquire; a acquire; crowd acquire; a cancel",
		"b acquire; a acquire; crowd acquire; b release; crowd release; crowd acquire; a release",
	} {
		scripts = append(scripts, steps(text).script())
	}
	for _, d := range keyScripts(lease) {
		scripts = append(scripts, d.script())
	}
	return scripts
}

// crowdScripts are too costly to be among the first. Some have dozens of waiters, ahead of
// a client, behind it, or on another key.
func crowdScripts() (scripts []ranked) {
	for _, text := range []string{
		"crowd hammer; crowd slow 0.001; wait 2",
		"crowd size 40; a acquire; crowd acquire; b acquire; a hold 2",
		"crowd size 40; a acquire; crowd acquire; a cut; wait 1.5",
		"crowd size 40; a acquire one; crowd acquire; b acquire one; a hold 2",
	} {
		scripts = append(scripts, ranked{steps(text), basic})
	}
	// A race inside a client needs no fault, but thousands of attempts.
	for _, size := range []int{3, 4, 5, 7, 8} {
		for _, wait := range []string{"wait 1", "wait 1.5"} {
			scripts = append(scripts, ranked{steps(fmt.Sprintf("crowd size %d; crowd hammer", size)).add(wait), basic})
		}
	}
	return scripts
}

// Hammering is the likeliest script to show a race that needs no fault.
func Hammering() script.Script { return steps("crowd hammer; wait 3").script() }

// keyScripts have two keys in use at once, most with names that a lock might take for one.
func keyScripts(lease time.Duration) (scripts []draft) {
	// A key is free, so one that waits for it longer than progress allows is blocked by the other.
	blocked := script.Step{Verb: script.Wait, Leases: 2.5 + float64(time.Second)/float64(lease)}
	blocked.Leases = float64(int(blocked.Leases*10)) / 10
	asks := func(who script.Actor, key string) script.Step {
		return script.Step{Who: who, Verb: script.Acquire, Key: key}
	}
	long := strings.Repeat("k", 200)
	for _, keys := range [][2]string{
		{"one", "two"}, {"job", "JOB"}, {"job/1", "job.1"}, {"job:1", "job-1"}, {"job_1", "job 1"}, {"job/1", "job_1"},
		{"job", "job/0"}, {"job", "job/x"}, {"job", "job:1"}, {"job1", "job10"}, {"a/job", "b/job"}, {"job/1", "job%2F1"},
		{"jöb", "jüb"}, {long + "1", long + "2"},
	} {
		scripts = append(scripts,
			draft{asks("a", keys[0]), asks("b", keys[1]), blocked}, draft{asks("b", keys[1]), asks("a", keys[0]), blocked})
	}
	return append(scripts,
		// One client goes from key to key, and faults hit one key of two.
		steps("a acquire one; a release; a acquire two; b acquire one; c acquire two; a hold 1.5"),
		steps("a acquire one; b acquire two; c acquire one; d acquire two; a release; b hold 1.5"),
		steps("a acquire one; b acquire two; c acquire one; d acquire two; a cut; wait 1.5"))
}
