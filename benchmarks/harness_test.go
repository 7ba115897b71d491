package benchmarks

import (
	"context"
	"fmt"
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
	"lockbench/scenario"
	"lockbench/trial"
	"lockbench/workload"
)

const (
	rounds = 6
	warmup = 500 * time.Millisecond
	window = 2 * time.Second
	// servedRecipe makes this binary a driver.
	servedRecipe = "LOCKBENCH_BENCHMARK_DRIVER"
)

func TestMain(m *testing.M) {
	if recipe, err := catalog.Find(os.Getenv(servedRecipe)); err == nil {
		driver.Serve(recipe.New)
		return
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// warmServers starts a recipe's servers and works them until they are compiled.
func warmServers(b *testing.B, recipe catalog.Recipe) *cluster.Cluster {
	c := testbed.Start(b, recipe.Service, testbed.Local, cluster.Options{})
	bare(b, c, recipe.New, 16, false)
	return c
}

// ratios runs the contenders in turn, forwards then backwards, and returns for
// each the median over the rounds of the first one's figure divided by its own.
func ratios(b *testing.B, contenders ...func() float64) []float64 {
	byContender := make([][]float64, len(contenders))
	for round := range rounds {
		figures := make([]float64, len(contenders))
		for i := range contenders {
			if round%2 == 1 {
				i = len(contenders) - 1 - i
			}
			figures[i] = contenders[i]()
		}
		b.Logf("%.0f", figures)
		for i, figure := range figures {
			byContender[i] = append(byContender[i], figures[0]/figure)
		}
	}
	medians := make([]float64, len(contenders))
	for i := range medians {
		medians[i] = results.Median(byContender[i])
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

// bare calls a recipe in a loop and returns how long each acquire took.
func bare(b *testing.B, c *cluster.Cluster, factory lock.Factory, workers int, linked bool) []int64 {
	shared := testbed.Config(c, scenario.Default().Lease)
	var lockers []lock.Locker
	for range workers {
		config := shared
		if linked {
			client := must(c.Connect())
			defer client.Close()
			config.Endpoints = client.Endpoints
		}
		locker := must(factory(b.Context(), config))
		defer locker.Close()
		lockers = append(lockers, locker)
	}
	start := time.Now().Add(warmup)
	end := start.Add(window)
	waits := make([][]int64, workers)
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

// harnessed runs a whole trial with no hold time, recorded and checked.
func harnessed(b *testing.B, c *cluster.Cluster, subject trial.Subject, workers int, latency time.Duration) results.Trial {
	s := scenario.Default()
	s.Workers, s.Hold, s.Warmup, s.Duration, s.Latency = []int{workers}, workload.Span{}, warmup, window, latency
	if c != nil {
		s.Connect = c.Endpoints()
	}
	summary := must(must(trial.Prepare(b.Context(), s, []trial.Subject{subject})).Run(b.Context(), b.TempDir()))
	if summary.Verdict != checker.Pass {
		b.Errorf("%s: %+v", subject.Name, summary.Trials[0].Report)
	}
	return summary.Trials[0]
}

func subject(name string) trial.Subject {
	recipe := must(catalog.Find(name))
	return trial.Subject{Name: name, Service: recipe.Service, Factory: recipe.New, Drivers: func(ctx context.Context, dir string) ([]driver.Command, error) {
		if recipe.Driver != nil {
			return []driver.Command{must(recipe.Driver.Command(ctx, dir))}, nil
		}
		return []driver.Command{{Path: must(os.Executable()), Env: []string{servedRecipe + "=" + name}}}, nil
	}}
}

func BenchmarkHarness(b *testing.B) {
	for _, name := range []string{"zk", "redis-spin"} {
		for _, workers := range []int{1, 64} {
			b.Run(fmt.Sprintf("%s/%d", name, workers), func(b *testing.B) {
				recipe := must(catalog.Find(name))
				c := warmServers(b, recipe)
				b.ReportMetric(ratios(b,
					func() float64 { return harnessed(b, c, subject(name), workers, 0).Throughput },
					func() float64 { return float64(len(bare(b, c, recipe.New, workers, false))) / window.Seconds() },
				)[1], "of-bare")
			})
		}
	}
}

func BenchmarkMemory(b *testing.B) {
	var rates []float64
	for range 3 {
		rates = append(rates, harnessed(b, nil, subject("memory"), 8, 0).Throughput)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(results.Median(rates), "acquisitions/s")
}

func BenchmarkLink(b *testing.B) {
	for _, workers := range []int{1, 8} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			recipe := must(catalog.Find("zk"))
			c := warmServers(b, recipe)
			b.ReportMetric(ratios(b,
				func() float64 { return float64(results.Median(bare(b, c, recipe.New, workers, true))) },
				func() float64 { return float64(results.Median(bare(b, c, recipe.New, workers, false))) },
			)[1], "of-direct-p50")
		})
	}
}

func BenchmarkDriver(b *testing.B) {
	c := warmServers(b, must(catalog.Find("zk")))
	driven := subject("zk")
	driven.Factory = nil
	b.ReportMetric(ratios(b,
		func() float64 { return harnessed(b, c, driven, 64, 0).Throughput },
		func() float64 { return harnessed(b, c, subject("zk"), 64, 0).Throughput },
	)[1], "of-in-process")
}

func BenchmarkHandoff(b *testing.B) {
	for _, load := range []struct {
		workers int
		latency time.Duration
	}{{1, 0}, {64, time.Millisecond}, {256, 0}, {1024, 0}} {
		b.Run(fmt.Sprintf("%d/latency=%v", load.workers, load.latency), func(b *testing.B) {
			c := warmServers(b, must(catalog.Find("zk-library")))
			throughput := func(name string) func() float64 {
				return func() float64 { return harnessed(b, c, subject(name), load.workers, load.latency).Throughput }
			}
			of := ratios(b, throughput("zk-handoff"), throughput("zk-library"), throughput("curator"))
			b.ReportMetric(of[1], "x-zk-library")
			b.ReportMetric(of[2], "x-curator")
		})
	}
}
