// Package child starts processes that do not outlive the harness.
package child

import "os/exec"

// Command is exec.Command for a process in a group of its own, which a Ctrl-C
// at the terminal does not reach before the harness has healed and saved. On
// Linux the kernel also kills it when the harness dies.
func Command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.SysProcAttr = attributes()
	return cmd
}
