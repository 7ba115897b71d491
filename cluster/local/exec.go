package local

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"syscall"
)

func (n *nodes) Exec(ctx context.Context, node int, command []string) ([]byte, error) {
	p := n.processes[node]
	server := p.alive()
	if server == nil {
		return nil, fmt.Errorf("run a command beside %s: it is not running", p.node.Name)
	}
	var output bytes.Buffer
	cmd := nodeCommand(p.dir, command, []string{fmt.Sprint("SERVER_PID=", server.process.Pid)})
	cmd.Stdout, cmd.Stderr = &output, &output
	err := cmd.Start()
	if err == nil {
		stop := context.AfterFunc(ctx, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }) // its group
		err = cmd.Wait()
		stop()
	}
	if err != nil {
		cause := cmp.Or(context.Cause(ctx), err)
		return nil, fmt.Errorf("run a command beside %s: %w: %s", p.node.Name, cause, bytes.TrimSpace(output.Bytes()))
	}
	return output.Bytes(), nil
}
