package main

import (
	"io"
	"io/fs"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/kballard/go-shellquote"
	"github.com/klauspost/compress/zstd"

	"lockbench/cluster"
	"lockbench/cluster/docker"
	"lockbench/cluster/postgres"
	"lockbench/cluster/redis"
	"lockbench/cluster/zookeeper"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	recipes "lockbench/lock/zookeeper"
)

// expectNowhere looks for a secret in all that the run printed and saved.
func (p *benchProcess) expectNowhere(secret string) {
	p.t.Helper()
	if output := p.said() + p.stdout.String(); strings.Contains(output, secret) {
		p.t.Errorf("the password is in:\n%s", output)
	}
	must(p.t, filepath.WalkDir(p.out, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if err == nil && strings.HasSuffix(path, ".zst") {
			content, err = zstd.DecodeTo(nil, content)
		}
		if strings.Contains(string(content), secret) {
			p.t.Errorf("the password is in %s", path)
		}
		return err
	}))
}

// stockZooKeeper has the limits and the commands that a server is shipped with.
type stockZooKeeper struct{ zookeeper.Service }

func (s stockZooKeeper) Launch(at cluster.Placement) (cluster.Launch, error) {
	launch, err := s.Service.Launch(at)
	launch.Files["zoo.cfg"] += "minSessionTimeout=4000\nmaxClientCnxns=60\n4lw.commands.whitelist=srvr\n"
	return launch, err
}

func TestConnectToAStockZooKeeperWithTLSDigestAndChroot(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t, stockZooKeeper{}, testbed.Local, cluster.Options{})
	conn, _, err := zk.Connect(c.Endpoints(), time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	defer conn.Close()
	for _, path := range []string{"/app", "/app/lockbench_theirs"} {
		_, err := conn.Create(path, nil, 0, zk.WorldACL(zk.PermAll))
		must(t, err)
	}
	secured := recipetest.New(t, c, recipes.New, time.Second).BehindTLS().Config

	p := newRun(t, "--connect", "zk://me@"+secured.Endpoints[0]+"/app", "--tls-ca", secured.TLS.CAFile, "--nemesis=cancel,cut-client:holder", "--duration=5s")
	p.cmd.Env = append(p.cmd.Env, "LOCKBENCH_PASSWORD=open-sesame")
	p.finish(0, "pause, partition, kill").expectNowhere("open-sesame")
	if got := p.summary().Trials[0]; got.LeaseNS != int64(4*time.Second) || got.RequestsPerHandoff != nil {
		t.Errorf("got a lease of %d and the counter %v", got.LeaseNS, got.RequestsPerHandoff)
	}
	_, err = conn.Sync("/app")
	must(t, err)
	if left, _, err := conn.Children("/app"); !slices.Equal(left, []string{"lockbench_theirs"}) {
		t.Errorf("the chroot now has %v, %v", left, err)
	}

	newRun(t, "--connect", c.Endpoints()[0], "--workers=70").finish(2, "maxClientCnxns")
}

func TestConnectWithAPasswordInTheURL(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t, postgres.Service{}, testbed.Local, cluster.Options{})
	access := c.Topology().Access
	address := func(password string) string {
		return (&url.URL{Scheme: "postgres", User: url.UserPassword(access.Username, password), Host: c.Endpoints()[0], Path: access.Database}).String()
	}
	newRun(t, "--recipe=pg-advisory", "--connect", address(access.Password), "--nemesis=drop-reply:waiter,kill-client:holder", "--duration=5s").
		finish(0, "other clients").expectNowhere(access.Password)
	newRun(t, "--recipe=pg-advisory", "--connect", address("wrong/guess")).finish(2, "authentication failed").expectNowhere("guess")
}

func TestAnUnknownBackendNeedsOnlyConnectAndADriver(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t, redis.Service{}, testbed.Local, cluster.Options{})
	blind := shellquote.Join(self(t), "driver", "--recipe", "bug-redis-blind-release")
	newRun(t, "--connect", c.Endpoints()[0], "--driver", blind, "--nemesis=all", "--fail-fast", "--seed=1").finish(1, "exclusion")
}

func TestWorkersSpreadOverThreeContainers(t *testing.T) {
	needs(t, testbed.Docker, "zk")
	t.Parallel()
	image, err := docker.Runtime{}.EnsureImage(t.Context(), zookeeper.Service{}.Software())
	must(t, err)
	args := []string{"--backend=zookeeper", "--runtime=docker", "--workers=6", "--nemesis=all,-pause,-kill,-delay,-drop-reply,-long-hold", "--duration=20s", "--seed=1"}
	var machines []string
	for range 3 {
		started, err := exec.Command("docker", "run", "--detach", "--network=host", "--volume", self(t)+":/bench:ro", "--env", asBench+"=1", image, "sleep", "600").Output()
		must(t, err)
		id := strings.TrimSpace(string(started))
		t.Cleanup(func() { must(t, exec.Command("docker", "rm", "--force", id).Run()) })
		// tee keeps what each was asked, to show that it had workers of its own.
		machines, args = append(machines, id), append(args, "--driver", "docker exec -i "+id+" sh -c 'tee -a /tmp/asked | /bench driver'")
	}
	got := newRun(t, args...).finish(0).summary().Trials[0]
	if !slices.Contains(got.Untried, "pause-client") {
		t.Errorf("it claims to have frozen a driver behind docker exec: %v are untried", got.Untried)
	}
	for _, id := range machines {
		if err := exec.Command("docker", "exec", id, "grep", "-q", "release", "/tmp/asked").Run(); err != nil {
			t.Errorf("%.12s released nothing: %v", id, err)
		}
	}
}
