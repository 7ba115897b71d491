package benchmarks

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"lockbench/catalog"
	"lockbench/checker"
	"lockbench/cluster"
	"lockbench/driver"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/trial"
	"lockbench/workload"
)

// servedRecipe makes this binary a driver.
const servedRecipe = "LOCKBENCH_BENCHMARK_DRIVER"

func TestMain(m *testing.M) {
	if recipe, err := catalog.Find(os.Getenv(servedRecipe)); err == nil {
		driver.Serve(recipe.New)
		return
	}
	if path := os.Getenv(plainHistory); path != "" {
		os.Exit(checkPlainly(path))
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// load is workers that contend for one key, with no hold time.
type load struct {
	workers, perClient int
	latency            time.Duration
	warmup, window     time.Duration
}

// brief suits a queue that goes round many times a second.
func brief(workers int) load {
	return load{workers: workers, warmup: 300 * time.Millisecond, window: 1200 * time.Millisecond}
}

// warmServers starts a recipe's servers and works them until they are compiled.
func warmServers(b *testing.B, name string) *cluster.Cluster {
	c := testbed.Start(b, must(catalog.Find(name)).Service, testbed.Local, cluster.Options{})
	bare(b, c, name, load{workers: 16, warmup: 5 * c.Topology().Warmup}, false)
	return c
}

// ratios runs the contenders in turn, forwards then backwards, and returns for
// each the median over the rounds of the first one's figure divided by its own.
func ratios(b *testing.B, rounds int, contenders ...func() float64) []float64 {
	byContender, all := make([][]float64, len(contenders)), make([][]float64, len(contenders))
	for round := range rounds {
		for i := range contenders {
			if round%2 == 1 {
				i = len(contenders) - 1 - i
			}
			all[i] = append(all[i], contenders[i]())
		}
		for i := range contenders {
			byContender[i] = append(byContender[i], all[0][round]/all[i][round])
		}
	}
	b.Logf("%.0f", all)
	medians := make([]float64, len(contenders))
	for i := range medians {
		medians[i] = results.Median(byContender[i])
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

// bare calls a recipe in a loop and returns how long each acquire took.
func bare(b *testing.B, c *cluster.Cluster, name string, l load, linked bool) []int64 {
	shared := testbed.Config(c, scenario.Default().Lease)
	var lockers []lock.Locker
	for range l.workers {
		config := shared
		if linked {
			client := must(c.Connect())
			defer client.Close()
			config.Endpoints = client.Endpoints
		}
		locker := must(must(catalog.Find(name)).New(b.Context(), config))
		defer locker.Close()
		lockers = append(lockers, locker)
	}
	start := time.Now().Add(l.warmup)
	end := start.Add(l.window)
	waits := make([][]int64, l.workers)
	var running sync.WaitGroup
	for i, locker := range lockers {
		running.Go(func() {
			for asked := time.Now(); asked.Before(end); asked = time.Now() {
				hold := must(locker.Acquire(b.Context(), "k0"))
				if now := time.Now(); now.After(start) && now.Before(end) {
					waits[i] = append(waits[i], int64(now.Sub(asked)))
				}
				must(0, hold.Release(b.Context()))
			}
		})
	}
	running.Wait()
	return slices.Concat(waits...)
}

// harnessed runs a whole trial, recorded and checked.
func harnessed(b *testing.B, c *cluster.Cluster, subject rig.Subject, l load) results.Trial {
	s := scenario.Default()
	s.Workers, s.Hold, s.Warmup, s.Duration, s.Latency = []int{l.workers}, workload.Span{}, l.warmup, l.window, l.latency
	s.Connect, s.WorkersPerClient = c.Endpoints(), max(1, l.perClient)
	summary := must(must(trial.Prepare(b.Context(), s, []rig.Subject{subject})).Run(b.Context(), b.TempDir()))
	if summary.Verdict != checker.Pass {
		b.Errorf("%s: %s", subject.Name, summary.Sentence())
	}
	return summary.Trials[0]
}

func subject(name string) rig.Subject {
	recipe := must(catalog.Find(name))
	return rig.Subject{Name: name, Service: recipe.Service, Factory: recipe.New, Drivers: func(ctx context.Context, dir string) ([]driver.Command, error) {
		if recipe.Driver != nil {
			return []driver.Command{must(recipe.Driver.Command(ctx, dir))}, nil
		}
		return []driver.Command{{Path: must(os.Executable()), Env: []string{servedRecipe + "=" + name}}}, nil
	}}
}
