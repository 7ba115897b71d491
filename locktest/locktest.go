// Package locktest searches a lock for bugs, or times it, from go test. It takes the
// servers as an argument, so importing it compiles no client library but the user's own.
package locktest

import (
	"reflect"
	"testing"
	"time"

	"lockbench/cluster"
	"lockbench/lock"
	"lockbench/scenario"
)

// Scenario has a field for each flag of bench run.
type Scenario = scenario.Scenario

// SeedVariable is the environment variable that fixes the choices of the search and
// the faults of the trial.
const SeedVariable = "LOCKBENCH_SEED"

// Run starts the service and tries the lock under the faults of s.Nemesis, which are
// all that apply unless the edits say otherwise. It has three parts, each of them
// subtests if t is a *testing.T, and goes no further than the first that fails:
//
//  1. It plays the scripts in testdata/lockbench/TestName.
//  2. It searches for bugs, as bench verify does, and saves a failing script there.
//  3. It hammers the lock, as bench run does, if the edits set a load such as
//     s.Workers or require fairness, or if the search did not come to its end.
//
// s.Duration is the time for the search, and again for the trial. A search that is
// cut short is skipped, and never passed: the trial then has to earn the pass, and
// fails the test if it is inconclusive. Everything that Run starts is gone when it
// returns.
//
// To freeze and kill clients for real, Run starts the test binary again, which
// runs the same test up to this call. So what the test does before it must be
// harmless to do twice, and must build the same lock each time.
func Run(t testing.TB, service cluster.Service, factory lock.Factory, edits ...func(*Scenario)) {
	t.Helper()
	s := scenario.Default()
	s.Nemesis, s.FailFast = []string{"all"}, true
	j := newJob(t, s, service, factory, edits)
	if j == nil || !j.playSaved(t) {
		return
	}
	if len(j.scenario.Nemesis) > 0 {
		setsLoad := !reflect.DeepEqual(j.scenario, j.scenario.WithoutLoad().WithoutFairness())
		if searched := j.part(t, "search", j.search); searched == failed || searched == passed && !setsLoad {
			return
		}
	}
	j.part(t, "trial", func(t testing.TB) (result, string) {
		_, result, text := j.hammer(t)
		return result, text
	})
}

// Benchmark times the lock with no faults, for three seconds unless the edits
// say otherwise, and reports throughput and percentiles. The lock is checked
// all the while, and a wrong one fails the benchmark. Use -count to repeat it.
func Benchmark(b *testing.B, service cluster.Service, factory lock.Factory, edits ...func(*Scenario)) {
	b.Helper()
	s := scenario.Default()
	s.Duration = 3 * time.Second
	j := newJob(b, s, service, factory, edits)
	if j == nil {
		return
	}
	trials, result, text := j.hammer(b)
	if result == failed {
		b.Error(text)
		return
	}
	if len(trials) > 1 {
		b.Fatal("a benchmark is one trial; use b.Run for each number of workers, and -count to repeat")
	}
	t := trials[0]
	if len(t.Findings()) > 0 {
		b.Log(text)
	}
	b.ReportMetric(float64(time.Second)/t.Throughput, "ns/op")
	b.ReportMetric(t.Throughput, "acquisitions/s")
	b.ReportMetric(float64(t.AcquireNS.P50), "p50-ns")
	b.ReportMetric(float64(t.AcquireNS.P99), "p99-ns")
	b.ReportMetric(float64(t.AcquireNS.P999), "p999-ns")
}
