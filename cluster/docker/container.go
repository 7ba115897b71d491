package docker

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/kballard/go-shellquote"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"lockbench/cluster"
)

// A node's folder is on a volume, as the layered file system is slow to sync.
// The volume takes over the mode of /var/tmp, in which anyone can write.
const (
	volumeDir = "/var/tmp"
	nodeDir   = volumeDir + "/node"
)

// node is one container, across its restarts.
type node struct {
	spec              cluster.Node
	inside, published cluster.Addr
	log               string
	container         testcontainers.Container
	doomed            atomic.Bool // its end has been asked for
	ended             chan struct{}
}

func (c *node) id() string { return c.container.GetContainerID() }

func (n *nodes) create(ctx context.Context, c *node, image string, launch cluster.Launch) error {
	port := network.MustParsePort(fmt.Sprintf("%d/tcp", c.inside.Port()))
	script, files := entrypoint(launch)
	created, err := testcontainers.GenericContainer(ctx, testcontainers.GenericContainerRequest{
		Started: true,
		ContainerRequest: testcontainers.ContainerRequest{
			Image:        image,
			Entrypoint:   []string{"sh", "-ec", script},
			Labels:       map[string]string{ownerLabel: n.owner},
			Networks:     []string{n.network},
			ExposedPorts: []string{port.String()},
			ConfigModifier: func(config *container.Config) {
				config.Hostname, config.User = c.spec.Name, "65534:65534"
				config.Env = slices.Concat([]string{"HOME=" + nodeDir}, launch.Env, files)
				config.Volumes = map[string]struct{}{volumeDir: {}}
			},
			HostConfigModifier: func(host *container.HostConfig) {
				host.CapAdd = []string{"NET_ADMIN"} // for the packet filter
				// A port chosen by the engine would change with each restart.
				host.PortBindings = network.PortMap{port: {{HostIP: c.published.Addr(), HostPort: strconv.Itoa(int(c.published.Port()))}}}
			},
			EndpointSettingsModifier: func(settings map[string]*network.EndpointSettings) {
				settings[n.network].IPAMConfig = &network.EndpointIPAMConfig{IPv4Address: c.inside.Addr()}
			},
		},
	})
	if err != nil {
		return fmt.Errorf("start %s from %s: %w", c.spec.Name, image, err)
	}
	c.container = created
	n.watch(c)
	return nil
}

// entrypoint is a script that sets the node's folder up on the first start, then
// becomes the server. The files reach it as variables: they may hold a password,
// and every user of the host can read a container's command line.
func entrypoint(launch cluster.Launch) (script string, files []string) {
	var s strings.Builder
	fmt.Fprintf(&s, "if [ ! -d %s ]; then\nmkdir -m 700 %[1]s\ncd %[1]s\n", nodeDir)
	for name, content := range launch.Files {
		variable := fmt.Sprint("LOCKBENCH_FILE_", len(files))
		files = append(files, variable+"="+content)
		fmt.Fprintf(&s, "printf %%s \"$%s\" | install -D -m 600 /dev/stdin %s\n", variable, shellquote.Join(name))
	}
	fmt.Fprintf(&s, "%s\nfi\ncd %s\nexec %s\n", shellquote.Join(launch.Prepare...), nodeDir, shellquote.Join(launch.Command...))
	return s.String(), files
}

// watch reports the end of the container's present run, unless it is asked for.
func (n *nodes) watch(c *node) {
	ended := make(chan struct{})
	c.ended = ended
	c.doomed.Store(false)
	n.watching.Go(func() {
		defer close(ended)
		wait := n.engine.ContainerWait(n.watchCtx, c.id(), client.ContainerWaitOptions{})
		var cause error
		select {
		case result := <-wait.Result:
			cause = fmt.Errorf("exit status %d", result.StatusCode)
		case cause = <-wait.Error:
		}
		if c.doomed.Load() || n.watchCtx.Err() != nil {
			return
		}
		output, _ := n.output(n.watchCtx, c) // the cause is worth telling without it
		select {
		case n.died <- cluster.Death(c.spec, cause, output):
		default: // earlier deaths are still unread
		}
	})
}

func (n *nodes) output(ctx context.Context, c *node) ([]byte, error) {
	logs, err := n.engine.ContainerLogs(ctx, c.id(), client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true})
	if err != nil {
		return nil, err
	}
	defer logs.Close()
	var output bytes.Buffer
	_, err = stdcopy.StdCopy(&output, &output, logs)
	return output.Bytes(), err
}

func (n *nodes) saveLog(ctx context.Context, c *node) error {
	if c.container == nil {
		return nil
	}
	output, err := n.output(ctx, c)
	if err != nil {
		return fmt.Errorf("fetch the log of %s: %w", c.spec.Name, err)
	}
	return os.WriteFile(c.log, output, 0o644)
}
