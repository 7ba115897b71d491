package rig

import (
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/cpu"

	"lockbench/checker"
	"lockbench/checker/model"
	"lockbench/history"
)

// Trial begins the header of a history that is recorded here.
func (s *Site) Trial(workers int) *history.Trial {
	gates, _ := checker.Gates(s.Scenario.Require, s.Scenario.Allow) // Normalize has checked them
	setup := history.Setup{
		Topology: s.Topology.About, Durability: s.Topology.Durability, Settings: s.Topology.Settings, ServerVersion: s.version,
		Bench: Version(), Go: runtime.Version(), Machine: machine(), Cores: runtime.NumCPU(),
	}
	if s.Subject.Service != nil {
		setup.Backend, setup.Runtime = s.Subject.Service.Software().Backend, s.Scenario.Runtime
	}
	if !s.OwnServers() {
		setup.Runtime = "connect"
	}
	kind := strings.TrimPrefix(s.Scenario.Model, model.Mutex.Name)
	return &history.Trial{
		Recipe: s.Subject.Name, Variant: s.Subject.Variant, Workers: workers,
		Model: kind, LeaseNS: int64(s.Config.Lease), Sides: s.sides, Contends: true, TrafficNS: int64(s.TrafficEvery()),
		Gates: gates, Required: s.Scenario.Require, Setup: setup,
	}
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
