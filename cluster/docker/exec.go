package docker

import (
	"cmp"
	"context"
	"fmt"

	"github.com/moby/moby/client"
)

func (n *nodes) Exec(ctx context.Context, node int, command []string) ([]byte, error) {
	c := n.containers[node]
	// The entrypoint, which is the container's first process, has become the server.
	options := client.ExecCreateOptions{User: nobody, WorkingDir: nodeDir, Env: []string{"SERVER_PID=1"}, Cmd: command}
	output, err := execute(ctx, n.engine, c.id, options)
	if err != nil {
		return nil, fmt.Errorf("run a command beside %s: %w", c.spec.Name, cmp.Or(context.Cause(ctx), err))
	}
	return output, nil
}
