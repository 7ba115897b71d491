//go:build !linux

package child

import (
	"slices"

	"github.com/shirou/gopsutil/v4/process"
)

// Stopped reports whether the system shows the process stopped.
func Stopped(pid int) (bool, error) {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return slices.Contains(status, process.Stop), err
}

func stopped(pid int, _ bool) (bool, error) { return Stopped(pid) }
