package benchmarks

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"lockbench/results"
)

// BenchmarkCrowd has a long lease, or pings alone would take most of two cores.
func BenchmarkCrowd(b *testing.B) {
	bench := build(b)
	for _, name := range []string{"zk", "zk-handoff"} {
		b.Run(name, func(b *testing.B) {
			dir, _ := bench.run(b, "--recipe", name, "--workers=4096", "--hold=0", "--lease=20s", "--warmup=10s")
			t := must(results.Load(dir)).Trials[0]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(t.Throughput, "acquisitions/s")
			b.ReportMetric(*t.BytesPerHandoff, "B/handoff")
		})
	}
}

// BenchmarkSoak reads the harness's resident memory every second for ten minutes.
func BenchmarkSoak(b *testing.B) {
	const minutes = 10
	run := exec.CommandContext(b.Context(), string(build(b)), "run", "--quiet", "--out", filepath.Join(b.TempDir(), "run"),
		"--recipe=redis-fenced", "--workers=64", "--keys=100", "--nemesis=all", "--duration", (minutes*time.Minute + 20*time.Second).String())
	must(0, run.Start())
	harness := must(process.NewProcess(int32(run.Process.Pid)))
	second := time.NewTicker(time.Second)
	defer second.Stop()
	var all, byMinute []float64
	for range minutes {
		for range 60 {
			<-second.C
			all = append(all, float64(must(harness.MemoryInfo()).RSS)/(1<<20))
		}
		byMinute = append(byMinute, results.Median(all[len(all)-60:]))
	}
	must(0, run.Wait())
	b.Logf("MB, by minute: %.0f", byMinute)
	b.ReportMetric(byMinute[minutes-1]/byMinute[1], "tenth/second-minute")
	b.ReportMetric(slices.Max(all), "peak-MB")
}
