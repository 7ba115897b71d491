package redis

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
)

// connected gives use a client of one connection to a node, which tries nothing
// twice. It is dialled here, as go-redis would tell its logger of a failure:
// nodes are down on purpose, and that logger belongs to the whole process.
func connected[C io.Closer](ctx context.Context, at cluster.Endpoint, open func(*goredis.Options) C, use func(C) error) error {
	conn, err := at.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// go-redis does not interrupt a read when a context is cancelled.
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	client := open(&goredis.Options{
		Addr:     at.Addr,
		Dialer:   func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		Username: at.Access.Username, Password: at.Access.Password,
		Protocol: 2, DisableIdentity: true,
		MaxRetries: -1, ContextTimeoutEnabled: true,
	})
	defer client.Close()
	return use(client)
}

// info holds the fields of an INFO reply.
type info map[string]string

func readInfo(ctx context.Context, at cluster.Endpoint) (info, error) {
	var text string
	err := connected(ctx, at, goredis.NewClient, func(client *goredis.Client) (err error) {
		text, err = client.Info(ctx, "all").Result()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("ask %s for INFO: %w", at.Addr, err)
	}
	return parseInfo(text), nil
}

func parseInfo(text string) info {
	fields := info{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			fields[name] = value
		}
	}
	return fields
}

// isSentinel reads either name of the field: server_mode is Valkey's.
func (i info) isSentinel() bool { return cmp.Or(i["redis_mode"], i["server_mode"]) == "sentinel" }

func (i info) isClustered() bool { return i["cluster_enabled"] == "1" }

// version passes over Valkey's redis_version, which is always that of the fork.
func (i info) version() string {
	switch {
	case i["valkey_version"] != "":
		return "Valkey " + i["valkey_version"]
	case i["redis_version"] != "":
		return "Redis " + i["redis_version"]
	default:
		return ""
	}
}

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
