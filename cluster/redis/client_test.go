package redis

import (
	"context"
	"sync/atomic"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"lockbench/cluster"
	"lockbench/internal/freeport"
	"lockbench/internal/recipetest"
)

// The texts are the first lines that Redis 7.0.15 and Valkey 8.0.1 send.
func TestValkeyIsKnownAsItself(t *testing.T) {
	const redis = "# Server\r\nredis_version:7.0.15\r\nredis_git_sha1:00000000\r\nredis_mode:"
	const valkey = "# Server\r\nredis_version:7.2.4\r\nserver_name:valkey\r\nvalkey_version:8.0.1\r\nserver_mode:"
	for text, want := range map[string]string{redis: "Redis 7.0.15", valkey: "Valkey 8.0.1"} {
		for _, mode := range []string{"standalone", "sentinel"} {
			if got := parseInfo(text + mode + "\r\n"); got.version() != want || got.isSentinel() != (mode == "sentinel") {
				t.Errorf("%s as %s: got %q, Sentinel %v", want, mode, got.version(), got.isSentinel())
			}
		}
	}
}

type countingLogger struct{ lines atomic.Int32 }

func (l *countingLogger) Printf(context.Context, string, ...any) { l.lines.Add(1) }

func TestTheUsersLoggerIsNeitherUsedNorReplaced(t *testing.T) {
	var ports freeport.Set
	defer ports.Close()
	down, err := ports.Reserve()
	recipetest.Must(t, err)
	var logger countingLogger
	goredis.SetLogger(&logger)
	defer logging.Enable()

	if _, err := (Service{}).Status(t.Context(), cluster.Endpoint{Addr: down.String()}); err == nil || logger.lines.Load() > 0 {
		t.Errorf("of a node that is down: got %v, and %d lines of log", err, logger.lines.Load())
	}
	theirs := goredis.NewClient(&goredis.Options{Addr: down.String(), MaxRetries: -1, DialerRetries: 1})
	defer theirs.Close()
	if theirs.Ping(t.Context()).Err() == nil || logger.lines.Load() == 0 {
		t.Error("the user's own client no longer logs")
	}
}
