package docker_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lockbench/cluster"
	"lockbench/cluster/docker"
	"lockbench/cluster/postgres"
	"lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

func cli(t *testing.T, args ...string) string {
	t.Helper()
	var complaint strings.Builder
	cmd := exec.Command("docker", args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("docker %v: %v: %s", args, err, &complaint)
	}
	return strings.TrimSpace(string(output))
}

// Package variables are set before any test has had the chance to change it.
var environment = os.Environ()

func TestTheUsersOtherContainerTestsAreLeftAlone(t *testing.T) {
	t.Run("with their settings", func(t *testing.T) {
		t.Setenv("TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX", "127.0.0.1:1/mirror/")
		testbed.Start(t, redis.Service{}, testbed.Docker, cluster.Options{})
	})
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(environment, variable) {
			t.Errorf("%s was set for the whole process", name)
		}
	}
}

func TestTheEngineIsTheOneThatTheDockerCommandUses(t *testing.T) {
	testbed.Require(t, redis.Service{}, testbed.Docker)
	running := cli(t, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	stopped := "unix://" + filepath.Join(testbed.TempDir(t), "stopped.sock")
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "")
	check := func() error { return testbed.Docker.Check(t.Context(), cluster.Software{}) }

	for _, c := range []struct{ name, host, refusal string }{
		{"running", running, ""},
		{"stopped", stopped, "stopped.sock"},
		{"tunnelled", "ssh://127.0.0.1:1", "neither a Unix socket nor a port on loopback"},
	} {
		cli(t, "context", "create", c.name, "--docker", "host="+c.host)
		cli(t, "context", "use", c.name)
		if err := check(); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("context %s: got %v, want %q", c.name, err, c.refusal)
		}
	}
	t.Setenv("DOCKER_HOST", running)
	recipetest.Must(t, check())
}

func TestAnImageMayHaveAnotherMajorVersionOfPostgreSQL(t *testing.T) {
	service := postgres.Service{}
	testbed.Require(t, service, testbed.Docker)
	ours, err := docker.Runtime{}.EnsureImage(t.Context(), service.Software())
	recipetest.Must(t, err)
	name := "lockbench-test-" + strings.ToLower(rand.Text()[:8])
	t.Cleanup(func() { cli(t, "rm", "--force", name) })
	// The folder of a later client has no server.
	cli(t, "run", "--name", name, "--network=none", ours, "sh", "-ec",
		"cd /usr/lib/postgresql; old=$(echo *); mkdir -p 98 99/bin; cp -R $old/bin 98; rm -r $old/bin; ln -s ../$old/lib 98")
	cli(t, "commit", name, name)
	t.Cleanup(func() { cli(t, "rmi", name) })
	testbed.Start(t, service, docker.Runtime{Image: name}, cluster.Options{})
}
