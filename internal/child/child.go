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
	children, _ := (&process.Process{Pid: int32(pid)}).Children() // having none is an error
	var err error
	for _, child := range children {
		err = errors.Join(err, SignalTree(int(child.Pid), signal))
	}
	return errors.Join(err, send(pid, signal))
}

func send(pid int, signal syscall.Signal) error {
	if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("signal process %d: %w", pid, err)
	}
	return nil
}
