package search

import (
	"strings"
	"time"

	"lockbench/script"
)

// longScripts take too long to come last, or need many clients.
func (s *Search) longScripts() (scripts []script.Script) {
	add := func(d draft) { scripts = append(scripts, d.script()) }
	for _, text := range []string{
		// Holds, waits and idle times of ten leases and more, and what follows them.
		"a acquire; b acquire; a hold 2",
		"a acquire; b acquire; a hold 11",
		"a acquire; a hold 11; b acquire",
		"b acquire; a acquire; c acquire; b hold 10; b release; a hold 1.5",
		"b acquire; a acquire; b hold 3; b release; b acquire; a cut; wait 1.5",
		"b acquire; a acquire; b hold 10; a blackhole reply 1; b release",
		"a acquire; b acquire; a hold 9; a cut; wait 1.5",
		"a acquire; a release; wait 10; a acquire; b acquire; a hold 1.5",
		"a acquire; a release; wait 10; b acquire; a acquire; b release",
		"a acquire; a release; a acquire; a release; b acquire; b release; wait 3; a acquire",
		// A crowd: hammering, arriving all at once, and behind a victim.
		"crowd hammer; wait 4",
		"crowd hammer; crowd slow 0.001; wait 4",
		"crowd acquire; crowd release; crowd acquire; crowd release; crowd acquire; crowd release; crowd acquire",
		"a acquire; crowd acquire; a cut; wait 1.5",
		"a acquire; crowd acquire; a kill",
		"b acquire; a acquire; crowd acquire; a cancel",
	} {
		add(steps(text))
	}
	// A key is free, so one that waits for it longer than progress allows is blocked by the other.
	blocked := script.Step{Verb: script.Wait, Leases: 2.5 + float64(time.Second)/float64(s.Lease)}
	blocked.Leases = float64(int(blocked.Leases*10)) / 10
	long := strings.Repeat("k", 200)
	for _, keys := range [][2]string{
		{"one", "two"}, {"job", "JOB"}, {"job/1", "job.1"}, {"job:1", "job-1"}, {"job_1", "job 1"},
		{"job", "job/1"}, {"job1", "job10"}, {long + "1", long + "2"},
	} {
		for _, order := range [][2]string{keys, {keys[1], keys[0]}} {
			add(draft{{Who: "a", Verb: script.Acquire, Key: order[0]}, {Who: "b", Verb: script.Acquire, Key: order[1]}, blocked})
		}
	}
	// One client goes from key to key.
	add(steps("a acquire one; a release; a acquire two; b acquire one; c acquire two; a hold 1.5"))
	return scripts
}
