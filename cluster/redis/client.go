package redis

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"lockbench/cluster"
)

// options reach one node and try nothing twice.
func options(at cluster.Endpoint) *goredis.UniversalOptions {
	logging.Disable() // go-redis has one logger for the process, and nodes are down on purpose
	return &goredis.UniversalOptions{
		Addrs:    []string{at.Addr},
		Username: at.Access.Username, Password: at.Access.Password,
		SentinelUsername: at.Access.Username, SentinelPassword: at.Access.Password,
		TLSConfig: at.TLS,
		Protocol:  2, DisableIdentity: true,
		MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true,
	}
}

// own ties a client to a context, since go-redis does not interrupt a read when
// one is cancelled. The result closes the client.
func own(ctx context.Context, client io.Closer) func() {
	stop := context.AfterFunc(ctx, func() { _ = client.Close() })
	return func() {
		stop()
		_ = client.Close()
	}
}

// info holds the fields of an INFO reply.
type info map[string]string

func readInfo(ctx context.Context, at cluster.Endpoint) (info, error) {
	client := goredis.NewClient(options(at).Simple())
	defer own(ctx, client)()
	text, err := client.Info(ctx, "all").Result()
	if err != nil {
		return nil, fmt.Errorf("ask %s for INFO: %w", at.Addr, err)
	}
	fields := info{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			fields[name] = value
		}
	}
	return fields, nil
}

func (i info) isSentinel() bool { return i["redis_mode"] == "sentinel" }

// number is a numeric field, or 0 if there is none.
func (i info) number(name string) int64 {
	n, _ := strconv.ParseInt(i[name], 10, 64)
	return n
}

// calls is how often the commands have run.
func (i info) calls(commands ...string) (total int64) {
	for _, command := range commands {
		var n int64
		_, _ = fmt.Sscanf(i["cmdstat_"+command], "calls=%d", &n) // not listed until it has run
		total += n
	}
	return total
}
