package zookeeper_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/cluster"
	service "lockbench/cluster/zookeeper"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/lock/zookeeper"
)

// BenchmarkHandoff times the recipes in a bare loop, with no hold and no harness.
func BenchmarkHandoff(b *testing.B) {
	ensemble := testbed.Start(b, service.Service{}, testbed.Local, cluster.Options{})
	recipes := []struct {
		name string
		open lock.Factory
	}{{"zk-library", zookeeper.NewLibrary}, {"zk", zookeeper.New}, {"zk-handoff", zookeeper.NewHandoff}}
	for _, workers := range []int{1, 256, 1024, 4096} {
		for _, recipe := range recipes {
			b.Run(fmt.Sprintf("%d/%s", workers, recipe.name), func(b *testing.B) {
				config := testbed.Config(ensemble, 2*time.Second)
				var clients, closing errgroup.Group
				lockers := make([]lock.Locker, workers)
				for i := range lockers {
					l, err := recipe.open(b.Context(), config)
					if err != nil {
						b.Fatal(err)
					}
					lockers[i] = l
					defer func() { closing.Go(l.Close) }()
				}
				b.Cleanup(func() { _ = closing.Wait() })
				var taken atomic.Int64
				before := requests(b, ensemble)
				b.ResetTimer()
				for _, l := range lockers {
					clients.Go(func() error {
						for taken.Add(1) <= int64(b.N) {
							hold, err := l.Acquire(b.Context(), key)
							if err != nil {
								return err
							}
							if err := hold.Release(b.Context()); err != nil {
								return err
							}
						}
						return nil
					})
				}
				if err := clients.Wait(); err != nil {
					b.Fatal(err)
				}
				b.StopTimer()
				b.ReportMetric(float64(requests(b, ensemble)-before)/float64(b.N), "requests/op")
			})
		}
	}
}

func requests(b *testing.B, ensemble *cluster.Cluster) (total uint64) {
	counters, err := ensemble.Counters(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	for _, node := range counters {
		total += *node.Requests
	}
	return total
}
