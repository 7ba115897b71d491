package docker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kballard/go-shellquote"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"lockbench/cluster"
)

// A node's folder is on a volume, as the layered file system is slow to sync.
// The volume takes over the mode of /var/tmp, in which anyone can write.
const (
	volumeDir = "/var/tmp"
	nodeDir   = volumeDir + "/node"
)

// nobody is the user and group that servers run as.
const nobody = "65534:65534"

// node is one container, across its restarts.
type node struct {
	spec              cluster.Node
	placement         cluster.Placement
	inside, published cluster.Addr
	log               string
	id                string      // empty until it is created
	doomed            atomic.Bool // its end has been asked for
	ended             chan struct{}

	// The rest is for a cluster whose options are Linked.
	holder   string   // the container that holds the node's network
	delayer  *delayer // nil until the first delay
	diverted bool     // packets from other nodes go to the delayer
}

func (n *nodes) create(ctx context.Context, c *node, image string, launch cluster.Launch) (err error) {
	script, files := entrypoint(launch)
	options := n.describe(image, "sh", "-ec", script)
	options.Config.Env = slices.Concat([]string{"HOME=" + nodeDir}, launch.Env, files)
	options.Config.Volumes = map[string]struct{}{volumeDir: {}}
	if c.holder != "" {
		options.HostConfig.NetworkMode = container.NetworkMode("container:" + c.holder)
	} else {
		n.joinNetwork(c, &options)
	}
	if c.id, err = n.run(ctx, c, options); err == nil {
		n.watch(c)
	}
	return err
}

// describe begins the description of one of the cluster's containers.
func (n *nodes) describe(image string, command ...string) client.ContainerCreateOptions {
	labels := map[string]string{ownerLabel: n.owner}
	return client.ContainerCreateOptions{
		Config:     &container.Config{Image: image, Entrypoint: command, User: nobody, Labels: labels},
		HostConfig: &container.HostConfig{},
	}
}

// run creates a container for the node and starts it. It returns the id even if the start fails.
func (n *nodes) run(ctx context.Context, c *node, options client.ContainerCreateOptions) (string, error) {
	created, err := n.engine.ContainerCreate(ctx, options)
	if err == nil {
		_, err = n.engine.ContainerStart(ctx, created.ID, client.ContainerStartOptions{})
	}
	if err != nil {
		err = fmt.Errorf("start %s from %s: %w", c.spec.Name, options.Config.Image, err)
	}
	return created.ID, err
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
		cause := cmp.Or(wait(n.watchCtx, n.engine, c.id), errors.New("exit status 0"))
		if c.doomed.Load() || n.watchCtx.Err() != nil {
			return
		}
		output, _ := logs(n.watchCtx, n.engine, c.id) // the cause is worth telling without it
		n.report(cluster.Death(c.spec, cause, output))
	})
}

func (n *nodes) report(death error) {
	select {
	case n.died <- death:
	default: // earlier deaths are still unread
	}
}

// wait returns when the container has ended, with an error unless it succeeded.
func wait(ctx context.Context, engine *client.Client, id string) error {
	waiting := engine.ContainerWait(ctx, id, client.ContainerWaitOptions{})
	select {
	case result := <-waiting.Result:
		if result.StatusCode != 0 {
			return fmt.Errorf("exit status %d", result.StatusCode)
		}
		return nil
	case err := <-waiting.Error:
		return err
	}
}

func logs(ctx context.Context, engine *client.Client, id string) ([]byte, error) {
	stream, err := engine.ContainerLogs(ctx, id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return merge(stream)
}

// merge reads the engine's stream of standard output and error as one text.
func merge(stream io.Reader) ([]byte, error) {
	var output bytes.Buffer
	_, err := stdcopy.StdCopy(&output, &output, stream)
	return output.Bytes(), err
}

func (n *nodes) saveLog(ctx context.Context, c *node) error {
	if c.id == "" {
		return nil
	}
	output, err := logs(ctx, n.engine, c.id)
	if err != nil {
		return fmt.Errorf("fetch the log of %s: %w", c.spec.Name, err)
	}
	return os.WriteFile(c.log, output, 0o644)
}
