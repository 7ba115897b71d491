package benchmarks

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"lockbench/results"
	"lockbench/script/random"
)

// driverVariable gives the command of a sound driver for Redis, to be timed too.
const driverVariable = "LOCKBENCH_BENCH_DRIVER"

// BenchmarkLanes replays random scripts with faults on links and clients, new ones
// each time. Time, CPU and memory are of the whole command, with its servers and drivers.
func BenchmarkLanes(b *testing.B) {
	bench := build(b)
	for _, c := range []struct {
		name    string
		scripts int
		lock    []string
	}{
		{"redis-fenced", 8000, []string{"--recipe=redis-fenced"}},
		{"zk", 4000, []string{"--recipe=zk"}},
		// It neither renews nor has tokens, so that only its progress can be judged.
		{"redis-py", 2500, []string{"--recipe=redis-py", "--allow=exclusion,fencing"}},
		{"driver", 2500, []string{"--backend=redis", "--driver", os.Getenv(driverVariable)}},
	} {
		b.Run(c.name, func(b *testing.B) {
			if c.lock[len(c.lock)-1] == "" {
				b.Skip(driverVariable, "is not set")
			}
			out := filepath.Join(b.TempDir(), "run")
			args := append([]string{"replay", randomScripts(b, c.scripts), "--quiet", "--out", out}, c.lock...)
			cmd := exec.CommandContext(b.Context(), string(bench), args...)
			took, memory := watch(cmd)

			var failed, inconclusive int
			summary := must(results.Load(out))
			for _, played := range summary.Trials[0].Played {
				failed, inconclusive = failed+played.Failed, inconclusive+played.Inconclusive
				if played.Failed > 0 {
					b.Errorf("a false alarm:\n%s", must(os.ReadFile(played.Name)))
				}
			}
			if summary.Error != "" {
				b.Error(summary.Error)
			}
			cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(summary.Trials[0].Scripts)/took.Minutes(), "scripts/min")
			b.ReportMetric(cpu.Seconds()*1000/float64(c.scripts), "cpu-ms/script")
			b.ReportMetric(float64(memory>>20), "MB")
			b.ReportMetric(float64(failed), "failed")
			b.ReportMetric(100*float64(inconclusive)/float64(c.scripts), "%inconclusive")
		})
	}
}

func randomScripts(b *testing.B, count int) (dir string) {
	dir, seed := b.TempDir(), rand.Uint64()
	b.Log("seed", seed)
	source := rand.New(rand.NewPCG(seed, 0))
	for i := range count {
		must(0, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%05d.yaml", i)), random.Random(source).YAML(), 0o644))
	}
	return dir
}

// watch runs a command, and returns the most memory that it and its descendants had at once.
func watch(cmd *exec.Cmd) (took time.Duration, memory uint64) {
	start := time.Now()
	must(0, cmd.Start())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = cmd.Wait() // the summary says how it went
	}()
	ticker := time.NewTicker(5 * time.Second) // a reading takes time from the command
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return time.Since(start), memory
		case <-ticker.C:
			memory = max(memory, resident(&process.Process{Pid: int32(cmd.Process.Pid)}))
		}
	}
}

// resident divides each shared page among the processes that have it.
func resident(p *process.Process) (bytes uint64) {
	if maps, err := p.MemoryMaps(true); err == nil && maps != nil && len(*maps) > 0 {
		bytes = (*maps)[0].Pss << 10
	}
	children, _ := p.Children() // it may have gone
	for _, child := range children {
		bytes += resident(child)
	}
	return bytes
}
