package docker

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"lockbench/internal/child"
	"lockbench/internal/parallel"
	"lockbench/internal/scratch"
)

// ownerLabel marks every container and network with the process that made it.
const ownerLabel = "lockbench.owner"

// newOwner returns a label of its own for containers that go together.
func newOwner() string { return scratch.Owner() + "-" + rand.Text()[:8] }

// connect returns a client of the engine that the docker command would use.
func connect(ctx context.Context) (_ *client.Client, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("no Docker engine answers here (%w); start it, point DOCKER_HOST at it, or use --runtime local", err)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	host, err := engineHost(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkLocal(host); err != nil {
		return nil, err
	}
	engine, err := client.New(client.WithTLSClientConfigFromEnv(), client.WithHost(host), client.WithAPIVersionFromEnv())
	if err != nil {
		return nil, err
	}
	if _, err := engine.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return engine, nil
}

// engineHost is DOCKER_HOST, or else that of the current context. Contexts belong
// to the docker command, so without it there are none.
func engineHost(ctx context.Context) (string, error) {
	if host := os.Getenv(client.EnvOverrideHost); host != "" {
		return host, nil
	}
	var complaint bytes.Buffer
	inspect := exec.CommandContext(ctx, "docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	inspect.Stderr = &complaint
	host, err := inspect.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return client.DefaultDockerHost, nil
	case err != nil:
		return "", fmt.Errorf("docker context inspect: %w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.TrimSpace(string(host)), nil
}

// checkLocal refuses another machine's engine, whose loopback is out of reach.
func checkLocal(host string) error {
	if strings.HasPrefix(host, "unix://") {
		return nil
	}
	address, err := url.Parse(host)
	if err != nil {
		return errors.Unwrap(err) // without the address, which may hold a password
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	if address.Scheme == "tcp" && (address.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()) {
		return nil
	}
	return fmt.Errorf("%s is neither a Unix socket nor a port on loopback", address.Redacted())
}

// sweep removes the containers, volumes and networks whose label matches.
// Going by label also finds one whose creation was interrupted.
func sweep(ctx context.Context, engine *client.Client, matches func(owner string) bool) error {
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
func sweepAbandoned(ctx context.Context, engine *client.Client) {
	_ = sweep(ctx, engine, scratch.Abandoned)
}

// cleanupScript is sweep for a harness that has been killed. Where there is no
// docker command, that is left to the next run.
const cleanupScript = `export DOCKER_HOST="$1"
docker rm --force --volumes $(docker ps --all --quiet --filter "$2")
docker network rm $(docker network ls --quiet --filter "$2")`

func startCleanup(engine *client.Client, owner string) (*child.Cleanup, error) {
	return child.StartCleanup(cleanupScript, engine.DaemonHost(), "label="+ownerLabel+"="+owner)
}

func unlessGone(err error) error {
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}
