package child

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// Stopped reports whether every thread of the process has stopped. Until the
// last has, the process may still act, and the kernel would not wake it if the
// harness died. A process that has ended is an error.
func Stopped(pid int) (bool, error) { return stopped(pid, true) }

// kernelTells is set once this kernel has been seen to show a finished stop.
var kernelTells atomic.Bool

// stopped may miss a stop unless it is thorough: the kernel does not show one
// that the process's parent has waited for.
func stopped(pid int, thorough bool) (bool, error) {
	dir := "/proc/" + strconv.Itoa(pid)
	whole, err := readStat(dir)
	switch {
	case err != nil:
		return false, err
	case whole.ended():
		return false, fmt.Errorf("process %d has ended", pid)
	case !whole.stopped():
		return false, nil
	case whole.state == "T" && whole.exitCode == strconv.Itoa(int(syscall.SIGSTOP)):
		// Recent kernels show the signal once the last thread has stopped, which spares asking hundreds.
		kernelTells.Store(true)
		return true, nil
	case !thorough && kernelTells.Load():
		return false, nil
	}
	return threadsStopped(dir + "/task/")
}

func threadsStopped(dir string) (bool, error) {
	threads, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	// The youngest are woken last, so one that still runs is soonest found among them.
	for _, entry := range slices.Backward(threads) {
		// A thread that has just ended may also have cut the listing short.
		if thread, err := readStat(dir + entry.Name()); err != nil || !thread.stopped() {
			return false, nil
		}
	}
	return true, nil
}

// stat has fields 3 and 52 of proc_pid_stat(5).
type stat struct{ state, exitCode string }

func (s stat) stopped() bool { return s.state == "T" || s.state == "t" }
func (s stat) ended() bool   { return s.state == "Z" || s.state == "X" }

func readStat(dir string) (stat, error) {
	line, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return stat{}, err
	}
	// Field 2 is the program's name, which may have spaces and brackets of its own.
	var fields [53]string
	copy(fields[3:], strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:])))
	return stat{state: fields[3], exitCode: fields[52]}, nil
}
