package trial

import (
	"runtime"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"lockbench/history"
)

// cpuMeter is a reading of the processor time used so far, in seconds.
type cpuMeter struct {
	at                  time.Time
	harness, busy, idle float64
}

// startCPUMeter returns nil where the system does not tell.
func startCPUMeter() *cpuMeter {
	var usage syscall.Rusage
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 || syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return nil
	}
	all := times[0]
	return &cpuMeter{
		at:      time.Now(),
		harness: time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds(),
		busy:    all.User + all.Nice + all.System + all.Irq + all.Softirq + all.Steal,
		idle:    all.Idle + all.Iowait,
	}
}

// read returns the shares used since the start, or nil.
func (start *cpuMeter) read() *history.CPU {
	now := startCPUMeter()
	if start == nil || now == nil || now.busy+now.idle <= start.busy+start.idle {
		return nil
	}
	busy, idle := now.busy-start.busy, now.idle-start.idle
	return &history.CPU{
		Harness: (now.harness - start.harness) / now.at.Sub(start.at).Seconds() / float64(runtime.NumCPU()),
		Machine: busy / (busy + idle),
	}
}
