package child

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// Cleanup is a shell that runs a script if the harness dies, as no deferred call
// does after kill -9. It learns of that by the end of its standard input.
type Cleanup struct {
	shell *exec.Cmd
	notes io.Writer
}

// StartCleanup holds the script ready, with the arguments as $1 and so on.
func StartCleanup(script string, args ...string) (*Cleanup, error) {
	return StartCleanupTelling(nil, script, args...)
}

// StartCleanupTelling is StartCleanup for a script whose standard error is to be read.
func StartCleanupTelling(stderr io.Writer, script string, args ...string) (*Cleanup, error) {
	const await = `while read -r line; do note=$line; done; `
	shell := exec.Command("/bin/sh", append([]string{"-c", await + script, "lockbench-cleanup"}, args...)...)
	shell.Dir, shell.Stderr = "/", stderr
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // what kills the harness's group spares it
	notes, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a shell to clean up with: %w", err)
	}
	return &Cleanup{shell, notes}, nil
}

// Note sets the script's $note to one line of text.
func (c *Cleanup) Note(line string) {
	_, _ = fmt.Fprintln(c.notes, line) // if someone has killed the shell, the next run cleans up
}

// Cancel ends the shell without running the script. It does nothing for nil.
func (c *Cleanup) Cancel() {
	if c != nil {
		_, _ = c.shell.Process.Kill(), c.shell.Wait() // both can only say that it has been killed
	}
}
