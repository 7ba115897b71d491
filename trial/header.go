package trial

import (
	"lockbench/history"
	"lockbench/nemesis"
	"lockbench/rig"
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

func (t trial) header(site *rig.Site, plan *nemesis.Plan) history.Header {
	s, h := t.Scenario, site.Trial(t.workers)
	h.Seed, h.Repeat, h.Setup.Method = t.seed, t.repeat, method(s.Rate > 0)
	h.Faults, h.Planned, h.Untried = plan.Asked(), plan.Planned(), plan.Untried()
	h.Load = history.Load{
		Keys: s.Keys, KeyChoice: s.KeyChoice, DurationNS: int64(s.Duration), WarmupNS: int64(s.Warmup),
		Hold: s.Hold.String(), Think: s.Think.String(), Rate: s.Rate, TimeoutNS: int64(s.Timeout),
		BackoffNS: int64(workload.Backoff), LatencyNS: int64(s.Latency), ServerLatencyNS: int64(s.ServerLatency),
	}
	if h.Sharing = t.load().Sharing; h.Sharing != nil {
		h.Load.WorkersPerClient = s.WorkersPerClient
	}
	return history.Header{Trial: h}
}
