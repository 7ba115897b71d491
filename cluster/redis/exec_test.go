package redis_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"lockbench/cluster"
	"lockbench/cluster/redis"
	"lockbench/internal/testbed"
)

// Exec belongs to the runtimes. Redis is the quickest server to run it beside.
func TestExecRunsBesideTheServer(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		ctx, c := t.Context(), testbed.Start(t, redis.Service{}, runtime, cluster.Options{})
		sh := func(ctx context.Context, script string) error {
			_, err := c.Endpoint(0).Host.Exec(ctx, []string{"sh", "-ec", script})
			return err
		}
		pid := dial(t, c, 0).InfoMap(ctx, "server").Item("Server", "process_id")
		must(t, sh(ctx, "test -O redis.conf; test $SERVER_PID = "+pid))
		if err := sh(ctx, "echo the cause >&2; false"); err == nil || !strings.Contains(err.Error(), "the cause") {
			t.Errorf("a command that fails: %v", err)
		}
		brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		if sh(brief, "sleep 3600; true") == nil {
			t.Error("a command that was given up has succeeded")
		}
		must(t, c.Kill(ctx, 0))
		if sh(ctx, "true") == nil {
			t.Error("a command ran beside a dead server")
		}
	})
}
