package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// runOnce returns the output of a command in a container of its own.
func runOnce(ctx context.Context, engine *client.Client, image string, command []string) (_ []byte, err error) {
	owner := newOwner()
	steady, cancel := uninterrupted(ctx)
	defer cancel()
	defer func() { err = errors.Join(err, sweep(steady, engine, func(o string) bool { return o == owner })) }()
	created, err := engine.ContainerCreate(steady, client.ContainerCreateOptions{
		Config: &container.Config{
			Image: image, Entrypoint: command, User: nobody, Labels: map[string]string{ownerLabel: owner},
		},
		HostConfig: &container.HostConfig{NetworkMode: "none"},
	})
	if err != nil {
		return nil, err
	}
	if _, err := engine.ContainerStart(steady, created.ID, client.ContainerStartOptions{}); err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	failure := wait(ctx, engine, created.ID)
	output, err := logs(steady, engine, created.ID)
	if failure != nil {
		return nil, fmt.Errorf("%w: %.300s", failure, bytes.TrimSpace(output))
	}
	return output, err
}

// runInside returns the output of a command that root runs in a running container.
func runInside(ctx context.Context, engine *client.Client, id string, command []string) ([]byte, error) {
	return execute(ctx, engine, id, client.ExecCreateOptions{User: "0", Cmd: command})
}

func execute(ctx context.Context, engine *client.Client, id string, options client.ExecCreateOptions) ([]byte, error) {
	options.AttachStdout, options.AttachStderr = true, true
	created, err := engine.ExecCreate(ctx, id, options)
	if err != nil {
		return nil, err
	}
	stream, err := engine.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	output, err := merge(stream.Reader)
	if err != nil {
		return nil, err
	}
	for { // the output can end before the engine has the exit code
		state, err := engine.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		switch {
		case err != nil:
			return nil, err
		case state.Running:
			time.Sleep(5 * time.Millisecond)
		case state.ExitCode != 0:
			return nil, fmt.Errorf("exit status %d: %s", state.ExitCode, bytes.TrimSpace(output))
		default:
			return output, nil
		}
	}
}
