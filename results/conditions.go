package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lockbench/checker/model"
)

// Condition is one thing that a trial's figures depend on.
type Condition struct {
	// Value is empty if it is not set or not known.
	Name, Value string
	// Yardstick marks the workload and the machine, which must be the same for
	// figures to be compared. The rest, such as a server's version, may be the
	// very thing that a comparison is about.
	Yardstick bool
}

// Conditions lists what a trial ran with, and on.
func (t *Trial) Conditions() []Condition {
	gates := slices.DeleteFunc(slices.Sorted(maps.Keys(t.Checks)), func(name string) bool { return !t.Checks[name].Gates })
	conditions := []Condition{
		{"recipe", t.Recipe, false},
		{"model", cmp.Or(t.Model, model.Mutex.Name), true},
		{"checks that gate", strings.Join(gates, ", "), true},
		{"faults", strings.Join(slices.Sorted(slices.Values(t.Nemesis)), ", "), true},
		{"workers per client", ifSet(t.Load.WorkersPerClient), true},
		{"keys", ifSet(t.Load.Keys), true},
		{"choice of key", t.Load.KeyChoice, true},
		{"hold", t.Load.Hold, true},
		{"think time", t.Load.Think, true},
		{"rate", ifSet(t.Load.Rate), true},
		{"timeout", ifSet(time.Duration(t.Load.TimeoutNS)), true},
		{"back-off", ifSet(time.Duration(t.Load.BackoffNS)), true},
		{"link latency", ifSet(time.Duration(t.Load.LatencyNS)), true},
		{"latency between servers", ifSet(time.Duration(t.Load.ServerLatencyNS)), true},
		{"duration", ifSet(time.Duration(t.Load.DurationNS)), false},
		{"warm-up", ifSet(time.Duration(t.Load.WarmupNS)), true},
		{"lease", ifSet(time.Duration(t.LeaseNS)), false},
		{"runtime", t.Setup.Runtime, true},
		{"machine", t.Setup.Machine, true},
		{"cores", ifSet(t.Setup.Cores), true},
		{"revision of bench's timing", fmt.Sprint(t.Setup.Method), true},
		{"version of bench", t.Setup.Bench, false},
		{"version of Go", t.Setup.Go, false},
		{"topology", t.Setup.Topology, false},
		{"durability", t.Setup.Durability, false},
		{"server version", t.Setup.ServerVersion, false},
	}
	for i, side := range t.Sides {
		conditions = append(conditions, Condition{fmt.Sprint("lease of side ", i+1), ifSet(time.Duration(side.LeaseNS)), false})
	}
	for _, name := range slices.Sorted(maps.Keys(t.Setup.Settings)) {
		conditions = append(conditions, Condition{"server setting " + name, t.Setup.Settings[name], false})
	}
	return conditions
}

func ifSet[N int | float64 | time.Duration](value N) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprint(value)
}
