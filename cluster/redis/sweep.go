package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
)

var globSyntax = regexp.MustCompile(`[*?\[\]\\]`)

// Sweep deletes the keys that start with the prefix and a separator such as a
// colon, so that sweeping run_1 spares run_10. Where Access names a primary, the
// endpoint is a Sentinel and that primary is swept.
func (Service) Sweep(ctx context.Context, at cluster.Endpoint, prefix string) error {
	if prefix == "" {
		return errors.New("an empty prefix would sweep keys that are not ours")
	}
	opts := options(at)
	opts.MasterName = at.Access.Sentinel
	var err error
	if opts.DB, err = strconv.Atoi(cmp.Or(at.Access.Database, "0")); err != nil || opts.DB < 0 {
		return fmt.Errorf("a Redis database is a number from 0, not %q", at.Access.Database)
	}
	client := goredis.NewUniversalClient(opts)
	defer own(ctx, client)()

	pattern := globSyntax.ReplaceAllString(prefix, `\$0`) + "[^A-Za-z0-9_]*"
	for cursor := uint64(0); ; {
		var keys []string
		keys, cursor, err = client.Scan(ctx, cursor, pattern, 1000).Result()
		if len(keys) > 0 {
			err = client.Del(ctx, keys...).Err()
		}
		if err != nil {
			return fmt.Errorf("sweep %q from %s: %w", prefix, at.Addr, err)
		}
		if cursor == 0 {
			return nil
		}
	}
}
