package local_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockbench/catalog"
	"lockbench/cluster"
	"lockbench/cluster/local"
	"lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

var must = recipetest.Must

func TestEveryServiceRunsInAnOddTempDirAndIsTheVersionThatItsProgramsTell(t *testing.T) {
	t.Chdir(testbed.TempDir(t))
	const odd = `é 日:'"\t$a#`
	must(t, os.Mkdir(odd, 0o755))
	for _, service := range catalog.Services() {
		t.Run(service.Software().Backend, func(t *testing.T) {
			options := cluster.Options{LogDir: t.TempDir()}
			t.Setenv("TMPDIR", odd)
			running, err := testbed.Start(t, service, testbed.Local, options).Version(t.Context())
			must(t, err)
			installed, err := local.Runtime{}.Version(t.Context(), service.Software())
			if err != nil || installed == "" || installed != running {
				t.Errorf("the programs say %q (%v), and the server %q", installed, err, running)
			}
		})
	}
}

func TestATempDirThatServersCannotEnterIsNamedAsTheCause(t *testing.T) {
	testbed.Require(t, redis.Service{}, testbed.Local)
	closed := testbed.TempDir(t)
	unusable := []string{filepath.Join(closed, "absent")}
	if os.Geteuid() == 0 { // only then are the servers another user's
		must(t, os.Mkdir(filepath.Join(closed, "open"), 0o755))
		must(t, os.Chmod(closed, 0o700))
		unusable = append(unusable, closed, filepath.Join(closed, "open"))
	}
	for _, dir := range unusable {
		t.Setenv("TMPDIR", dir)
		err := testbed.Local.Check(t.Context(), redis.Service{}.Software())
		if err == nil || !strings.Contains(err.Error(), "cannot enter the temporary folder "+dir) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}
