package nemesis

import (
	"fmt"
	"slices"
	"strings"

	"lockbench/script"
)

// Beat is what the scripts of one wave have in common.
type Beat struct {
	// Steps are those that are shared, with the time between them. It is empty for
	// a script that shares nothing.
	Steps string
	// Servers says that no other wave may play meanwhile.
	Servers bool
}

// BeatOf also returns the leases that a script waits before its first shared step.
// Plays that start with that in mind hardly wait for each other.
func BeatOf(s script.Script) (beat Beat, lead float64) {
	detached := Detached(s)
	var shared []string
	var waited float64
	frozen := map[script.Actor]bool{} // which the ending will have to thaw
	for _, step := range s.Steps {
		spec, _ := specOf(step)
		process := slices.Index(detached, step.Who)
		switch {
		case step.Who.IsServer(), step.Until == script.Failover:
			beat.Servers = true
		case spec.hitsProcess(), process >= 0 && (step.Verb == script.Thaw || step.Verb == script.Heal):
			step.Who = script.Actor(rune('a' + process)) // which client it is makes no difference
			if step.Verb == script.Freeze {
				frozen[step.Who] = true
			} else if step.Verb != script.Clock {
				delete(frozen, step.Who)
			}
		default:
			waited += step.Waits()
			continue
		}
		if len(shared) == 0 {
			lead, waited = waited, 0
		}
		shared, waited = append(shared, fmt.Sprintf("%.3f %s", waited, step)), 0
	}
	if beat.Servers || len(frozen) > 0 {
		shared = append(shared, fmt.Sprintf("%.3f", waited))
	}
	beat.Steps = strings.Join(shared, "; ")
	return beat, lead
}

// Detached lists the clients of a script that need a process apart from the rest,
// in the order in which faults first hit them.
func Detached(s script.Script) (clients []script.Actor) {
	for _, step := range s.Steps {
		if spec, _ := specOf(step); spec.hitsProcess() && !slices.Contains(clients, step.Who) {
			clients = append(clients, step.Who)
		}
	}
	return clients
}
