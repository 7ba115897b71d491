package backendfile_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lockbench/cluster"
	"lockbench/cluster/backendfile"
	"lockbench/cluster/docker"
	"lockbench/cluster/etcd"
	"lockbench/internal/freeport"
	"lockbench/internal/testbed"
)

func operate(t *testing.T, service cluster.Service, addrs []string) *cluster.Cluster {
	t.Helper()
	operator := service.(cluster.Operator)
	topology, err := operator.Operated(addrs)
	must(t, err)
	c := cluster.Attach(service, addrs, cluster.Access{}, nil)
	must(t, c.Operate(t.Context(), operator, topology, cluster.Options{LogDir: t.TempDir()}))
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

// compose runs the example's cluster on free ports until the test ends, and returns its backend file.
func compose(t *testing.T) (service cluster.Service, addrs []string) {
	t.Helper()
	testbed.Require(t, etcd.Service{}, testbed.Docker)
	_, err := exec.LookPath("docker-compose")
	testbed.Need(t, err)
	image, err := docker.Runtime{}.EnsureImage(t.Context(), etcd.Service{}.Software())
	must(t, err)
	var ports freeport.Set
	t.Cleanup(ports.Close)
	edits := []string{"${ETCD_IMAGE:-lockbench-etcd}", image}
	for _, fixed := range []string{"127.0.0.1:23791", "127.0.0.1:23792", "127.0.0.1:23793"} {
		addr, err := ports.Reserve()
		must(t, err)
		addrs, edits = append(addrs, addr.String()), append(edits, fixed, addr.String())
	}
	dir := filepath.Join(t.TempDir(), "test"+rand.Text()[:10]) // which names the project
	must(t, os.Mkdir(dir, 0o755))
	for _, name := range []string{"compose.yaml", "backend.yaml"} {
		text, err := os.ReadFile(filepath.Join("../../examples/backends/compose", name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer(edits...).Replace(string(text))), 0o600))
	}
	run := func(args ...string) {
		cmd := exec.Command("docker-compose", args...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v: %s", args, err, output)
		}
	}
	t.Cleanup(func() { run("down", "--timeout=0") })
	run("up", "--detach")
	service, err = backendfile.Load(filepath.Join(dir, "backend.yaml"))
	must(t, err)
	return service, addrs
}

func TestAComposeClusterIsFaultedAndLeftHealed(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	service, addrs := compose(t)
	c := operate(t, service, addrs)
	leader, err := c.AwaitLeader(ctx)
	must(t, err)
	next, last := (leader+1)%3, (leader+2)%3
	wantError(t, c.Partition(ctx, c.Topology().Between(leader, next)), "only isolate whole nodes")

	must(t, c.Partition(ctx, c.Topology().Isolate(leader)))
	if blocked, err := c.Heal(ctx); !blocked || err != nil {
		t.Errorf("the heal says %v, %v", blocked, err)
	}
	must(t, c.Pause(ctx, next))
	must(t, c.Kill(ctx, last))
	if answers(t, c, next) || answers(t, c, last) {
		t.Error("a node that is paused or killed answers")
	}
	must(t, c.Close())
	must(t, c.AwaitHealthy(ctx))
}

// marked is two real servers, and commands that only leave marks in the folder that it returns.
func marked(t *testing.T, commands string) (*cluster.Cluster, string) {
	t.Helper()
	addrs := testbed.Start(t, memcached(t, "ready:", "nodes: 2\nindependent: true\nready:"), testbed.Local, cluster.Options{}).Endpoints()
	path := save(t, "version: 1\nname: store\nindependent: true\nready: {send: \"version\\r\\n\", expect: VERSION}\n"+
		"servers: {a: "+addrs[0]+", b: "+addrs[1]+"}\n"+commands)
	service, err := backendfile.Load(path)
	must(t, err)
	return operate(t, service, addrs), filepath.Dir(path)
}

func TestACutThatNothingShowsIsNotConfirmed(t *testing.T) {
	for isCut, want := range map[string]bool{"": false, "is-cut: {run: test -e a}": false, "is-cut: {run: 'test -e {{name}}'}": true} {
		c, _ := marked(t, "cut: touch {{name}}\nheal: rm {{name}}\n"+isCut)
		must(t, c.Partition(t.Context(), c.Topology().Isolate(1)))
		if blocked, err := c.Heal(t.Context()); blocked != want || err != nil {
			t.Errorf("%q: the heal says %v, %v", isCut, blocked, err)
		}
	}
}

func TestEveryHealRunsThoughItsFaultOrAnotherHealFails(t *testing.T) {
	c, dir := marked(t, `pause: sh -c 'touch "$1"; exit 7' sh {{name}}
resume: rm {{name}}
kill: "true"
restart: ls --password=s3cret-word {{name}}
`)
	wantError(t, c.Pause(t.Context(), 0), "pause a: ", "exit status 7")
	must(t, c.Kill(t.Context(), 1))
	wantError(t, c.Restart(t.Context(), 1), "restart b: ")
	err := c.Close()
	wantError(t, err, "NOT HEALED: your server b", "Run this by hand:\n  cd "+dir+" && ls --password=")
	if err != nil && strings.Contains(err.Error(), "s3cret") {
		t.Errorf("the password is in %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "a")); err == nil {
		t.Error("the pause that failed was not undone")
	}
}
