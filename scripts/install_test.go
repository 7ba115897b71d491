// Package scripts tests the shell scripts behind the Makefile.
package scripts

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"lockbench/cluster/docker"
	"lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

func TestInstallRemovesNothingAndInstallsTheRest(t *testing.T) {
	testbed.Require(t, redis.Service{}, testbed.Docker)
	debian, err := docker.Runtime{}.EnsureImage(t.Context(), redis.Service{}.Software())
	recipetest.Must(t, err)
	scripts, err := os.Getwd()
	recipetest.Must(t, err)

	output, err := exec.Command("docker", "run", "--rm", "--network=none", "--volume", scripts+":/scripts:ro", debian,
		"/scripts/testdata/conflict.sh", "ours", "harmless", "needs-ours").CombinedOutput()
	for _, want := range []string{
		"Not installing ours", "Not installing needs-ours", "would remove theirs", "exit code 1", "installed: harmless theirs.",
	} {
		if err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("want %q; got %v and:\n%s", want, err, output)
		}
	}
}
