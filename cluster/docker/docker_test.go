package docker_test

import (
	"os"
	"strings"
	"testing"

	"lockbench/cluster"
	"lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

// showing is a service whose node logs one more file, and every command line in
// its container.
type showing struct {
	cluster.Service
	content string
}

func (s showing) Launch(at cluster.Placement) (cluster.Launch, error) {
	launch, err := s.Service.Launch(at)
	launch.Files["a folder/file"] = s.content
	launch.Prepare = []string{"sh", "-c", "cat 'a folder/file' /proc/[0-9]*/cmdline"}
	return launch, err
}

func TestFilesArriveWholeAndOnNoCommandLine(t *testing.T) {
	service := showing{redis.Service{}, "hunter2 'a' \"b\" $HOME `id` %s \\n é\n\n"}
	testbed.Require(t, service, testbed.Docker)
	options := cluster.Options{LogDir: t.TempDir()}
	topology, err := service.Topology(0)
	recipetest.Must(t, err)
	c, err := cluster.Start(t.Context(), service, topology, testbed.Docker, options)
	recipetest.Must(t, err)
	recipetest.Must(t, c.Close())
	output, err := os.ReadFile(options.LogFile(c.Topology().Nodes[0]))
	recipetest.Must(t, err)

	commands, whole := strings.CutPrefix(string(output), service.content)
	if !whole || !strings.Contains(commands, "-ec") || strings.Contains(commands, "hunter2") {
		t.Errorf("want the file, then command lines without it; got:\n%s", output)
	}
}
