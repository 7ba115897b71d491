package backendfile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"lockbench/internal/child"
	"lockbench/internal/secret"
)

// runHere runs a command for the user's servers as the user would: on this machine,
// with the user's environment, in the file's folder. A Ctrl-C does not reach it.
func (s *service) runHere(ctx context.Context, words []string) ([]byte, error) {
	var output bytes.Buffer
	cmd := child.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &output, &output
	cmd.WaitDelay = time.Second // ssh may leave a process that keeps the output open
	err := cmd.Start()
	if err == nil {
		stop := context.AfterFunc(ctx, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }) // its group
		err = cmd.Wait()
		stop()
	}
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return output.Bytes(), nil
	}
	line, said := public(words, output.Bytes())
	return nil, fmt.Errorf("%s failed with %w and said %.500q", line, cmp.Or(context.Cause(ctx), err), said)
}

// public returns a command as a line for a shell, and its output, both without secrets.
func public(words []string, output []byte) (line, said string) {
	secrets, line := secret.Inherited(), shellquote.Join(words...)
	secrets.AddCommand(line)
	return secrets.Refer(line), secrets.Blank(string(bytes.TrimSpace(output)))
}
