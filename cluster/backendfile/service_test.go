package backendfile_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"lockbench/cluster"
	"lockbench/cluster/backendfile"
	"lockbench/internal/testbed"
)

// memcached is the example, with some of its text replaced.
func memcached(t *testing.T, oldNew ...string) cluster.Service {
	t.Helper()
	text, err := os.ReadFile("../../examples/backends/memcached/backend.yaml")
	must(t, err)
	return load(t, strings.NewReplacer(oldNew...).Replace(string(text)))
}

func answers(t *testing.T, c *cluster.Cluster, node int) bool {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := c.Status(ctx, node)
	return err == nil
}

func TestNATSElectsAnotherLeaderWhenItsOwnIsCutOff(t *testing.T) {
	t.Parallel()
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		t.Parallel()
		ctx := t.Context()
		c := testbed.Start(t, backendfile.NATS(), runtime, cluster.Options{Partitionable: true})
		leader, err := c.AwaitLeader(ctx)
		must(t, err)
		must(t, c.Partition(ctx, c.Topology().Isolate(leader)))
		testbed.Eventually(t, "another node leads", func() bool {
			first, _ := c.Status(ctx, (leader+1)%3)
			second, _ := c.Status(ctx, (leader+2)%3)
			return first.Leader || second.Leader
		})
		if blocked, err := c.Heal(ctx); !blocked || err != nil {
			t.Errorf("the heal says %v, %v", blocked, err)
		}
		must(t, c.Kill(ctx, leader))
		if answers(t, c, leader) {
			t.Error("a killed node answers")
		}
		must(t, c.Restart(ctx, leader))
		must(t, c.AwaitHealthy(ctx))
	})
}

func TestOneServiceRunsTwoClustersAtOnce(t *testing.T) {
	service := memcached(t)
	paused := testbed.Start(t, service, testbed.Local, cluster.Options{})
	spared := testbed.Start(t, service, testbed.Local, cluster.Options{})
	must(t, paused.Pause(t.Context(), 0))
	if answers(t, paused, 0) {
		t.Error("a paused node answers")
	}
	if version, err := spared.Version(t.Context()); !strings.HasPrefix(version, "memcached 1.") {
		t.Errorf("the other says %q, %v", version, err)
	}
}

func TestAServerThatDoesNotStartGetsTheEndOfItsLog(t *testing.T) {
	for _, c := range []struct{ edits, want []string }{
		{[]string{"--conn-limit", "--no-such-flag"}, []string{"memcached1 ended unasked", "unrecognized option"}},
		{
			[]string{"--conn-limit", "-vv --conn-limit", "expect: VERSION", "expect: EDITION", "ready:", "startup: 2s\nready:"},
			[]string{"not healthy after 2s", "the log of memcached1 "},
		},
	} {
		service := memcached(t, c.edits...)
		testbed.Require(t, service, testbed.Local)
		topology, err := service.Topology(0)
		must(t, err)
		running, err := cluster.Start(t.Context(), service, topology, testbed.Local, cluster.Options{LogDir: t.TempDir()})
		if err == nil {
			must(t, running.Close())
		}
		wantError(t, err, c.want...)
	}
}

func TestAnAnswerThatIsRejectedIsNotReady(t *testing.T) {
	c := testbed.Start(t, memcached(t), testbed.Local, cluster.Options{})
	_, err := memcached(t, "ready:", "ready:\n  reject: SION").Status(t.Context(), c.Endpoint(0))
	wantError(t, err, `its answer has "SION"`)
}

func TestAFileWithAnImageIsNotRunFromThisMachinesPrograms(t *testing.T) {
	service := memcached(t, "packages: [memcached]", "image: memcached:1.6")
	wantError(t, testbed.Local.Check(t.Context(), service.Software()), "needs the docker runtime")
}
