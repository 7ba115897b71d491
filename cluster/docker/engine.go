package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"

	"lockbench/internal/parallel"
	"lockbench/internal/scratch"
)

// ownerLabel marks every container and network with the process that made it.
const ownerLabel = "lockbench.owner"

var silenceLibrary = sync.OnceFunc(func() { tclog.SetDefault(log.New(io.Discard, "", 0)) })

// connect returns a client of an engine that answers.
func connect(ctx context.Context) (engine *testcontainers.DockerClient, err error) {
	defer func() {
		// testcontainers panics where it finds no socket.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("no Docker engine answers (%w); start it, point DOCKER_HOST at it, or use --runtime local", err)
		}
	}()
	// Its clean-up container would be pulled from a registry, get the engine's
	// socket and publish a port. Labels and sweep do that job instead.
	if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
		return nil, err
	}
	silenceLibrary()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if engine, err = testcontainers.NewDockerClientWithOpts(ctx); err != nil {
		return nil, err
	}
	// testcontainers passes over a host that is down, and tries the usual ones.
	if named := os.Getenv(client.EnvOverrideHost); named != "" && named != engine.DaemonHost() {
		return nil, errors.Join(fmt.Errorf("DOCKER_HOST is %s", named), engine.Close())
	}
	if _, err := engine.Ping(ctx, client.PingOptions{}); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return engine, nil
}

// sweep removes the containers, volumes and networks whose label matches.
// Going by label also finds one whose creation was interrupted.
func sweep(ctx context.Context, engine *testcontainers.DockerClient, matches func(owner string) bool) error {
	labelled := client.Filters{}.Add("label", ownerLabel)
	containers, err := engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: labelled})
	if err != nil {
		return err
	}
	err = parallel.Each(containers.Items, func(i int) error {
		if c := containers.Items[i]; matches(c.Labels[ownerLabel]) {
			_, err := engine.ContainerRemove(ctx, c.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
			return unlessGone(err)
		}
		return nil
	})
	networks, listErr := engine.NetworkList(ctx, client.NetworkListOptions{Filters: labelled})
	for _, n := range networks.Items {
		if matches(n.Labels[ownerLabel]) {
			_, removeErr := engine.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{})
			err = errors.Join(err, unlessGone(removeErr))
		}
	}
	return errors.Join(err, listErr)
}

// sweepAbandoned removes what killed runs left. It can fail only because
// another run is doing the same, which is no reason to stop this one.
func sweepAbandoned(ctx context.Context, engine *testcontainers.DockerClient) {
	_ = sweep(ctx, engine, scratch.Abandoned)
}

func unlessGone(err error) error {
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}
