package trial

import (
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/cpu"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/nemesis"
	"lockbench/workload"
)

// method must rise with any change here that makes the same lock measure faster
// or slower, as that could hide a regression from an older baseline.
func method(openLoop bool) int {
	if openLoop {
		return 2
	}
	return 1
}

func (t trial) header(site *site, plan *nemesis.Plan) history.Header {
	s := t.Scenario
	gates, _ := checker.Gates(s.Require, s.Allow) // Normalize has checked them
	setup := history.Setup{
		Topology: t.topology.About, Durability: t.topology.Durability, Settings: t.topology.Settings, ServerVersion: site.version,
		Bench: Version(), Method: method(s.Rate > 0), Go: runtime.Version(), Machine: machine(), Cores: runtime.NumCPU(),
	}
	if t.subject.Service != nil {
		setup.Backend, setup.Runtime = t.subject.Service.Software().Backend, s.Runtime
	}
	if t.servers != nil {
		setup.Runtime = "connect"
	}
	return history.Header{Trial: &history.Trial{
		Recipe: t.subject.Name, Variant: t.subject.Variant, Workers: t.workers, Seed: t.seed, Repeat: t.repeat,
		LeaseNS: int64(site.config.Lease), Contends: true, TrafficNS: int64(site.trafficEvery()),
		Faults: plan.Asked(), Planned: plan.Planned(), Untried: plan.Untried(), Gates: gates, Required: s.Require, Setup: setup,
		Load: history.Load{
			Keys: s.Keys, KeyChoice: s.KeyChoice, DurationNS: int64(s.Duration), WarmupNS: int64(s.Warmup),
			Hold: s.Hold.String(), Think: s.Think.String(), Rate: s.Rate, TimeoutNS: int64(s.Timeout),
			BackoffNS: int64(workload.Backoff), LatencyNS: int64(s.Latency),
		},
	}}
}

// Version is that of the lockbench module in this program, as Go stamped it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "lockbench" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

var machine = sync.OnceValue(func() string {
	about := runtime.GOOS + "/" + runtime.GOARCH
	if processors, _ := cpu.Info(); len(processors) > 0 {
		about += " " + processors[0].ModelName
	}
	return strings.TrimSpace(about)
})
