// Package child starts processes that do not outlive the harness.
package child

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

// Command is exec.Command for a process in a group of its own, which a Ctrl-C
// at the terminal does not reach before the harness has healed and saved. On
// Linux the kernel also kills it when the harness dies.
func Command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.SysProcAttr = attributes()
	return cmd
}

// SignalTree signals a process and its descendants, which a signal to the
// group would miss if they began sessions of their own, as PostgreSQL's do.
func SignalTree(pid int, signal syscall.Signal) error {
	// A stopped process forks no child behind the listing.
	if err := send(pid, syscall.SIGSTOP); err != nil {
		return err
	}
	all, err := process.Processes()
	children := map[int][]int{}
	for _, p := range all {
		if parent, err := p.Ppid(); err == nil { // or else it has just ended
			children[int(parent)] = append(children[int(parent)], int(p.Pid))
		}
	}
	return errors.Join(err, sendDown(pid, children, signal))
}

func sendDown(pid int, children map[int][]int, signal syscall.Signal) (err error) {
	for _, child := range children[pid] {
		err = errors.Join(err, sendDown(child, children, signal))
	}
	return errors.Join(err, send(pid, signal))
}

func send(pid int, signal syscall.Signal) error {
	if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("signal process %d: %w", pid, err)
	}
	return nil
}
