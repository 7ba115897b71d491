package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
)

const mostMembers, mostBytes = 4, 1024

// Inspect lists the keys, and then the channels with subscribers, that have the prefix anywhere
// in their names: libraries put words and braces before the name that they are given.
func (Service) Inspect(ctx context.Context, at cluster.Endpoint, prefix string) (contents cluster.Contents, err error) {
	pattern := "*" + globSyntax.ReplaceAllString(prefix, `\$0`) + "*"
	err = inDatabase(ctx, at, func(client *goredis.Client) error {
		keys, err := describeKeys(ctx, client, pattern)
		if contents.Entries = append(contents.Entries, keys...); err != nil {
			return err
		}
		channels, err := describeChannels(ctx, client, pattern)
		contents.Entries = append(contents.Entries, channels...)
		return err
	})
	return contents, err
}

// describeKeys reads each key as it is found, since a large database may not be scanned in time.
func describeKeys(ctx context.Context, client *goredis.Client, pattern string) (entries []cluster.Entry, err error) {
	found := map[string]bool{} // a scan may repeat itself
	keys := client.Scan(ctx, 0, pattern, 1000).Iterator()
	for key := range keys.Vals(ctx) {
		var entry cluster.Entry
		if entry, err = describeKey(ctx, client, key); err != nil || len(entries) > cluster.MostEntries {
			break
		}
		if entry.Name != "" && !found[key] {
			entries, found[key] = append(entries, entry), true
		}
	}
	slices.SortFunc(entries, func(a, b cluster.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, errors.Join(err, keys.Err())
}

// describeKey gives no name to a key that has gone.
func describeKey(ctx context.Context, client *goredis.Client, key string) (cluster.Entry, error) {
	kind, err := client.Type(ctx, key).Result()
	if err != nil || kind == "none" {
		return cluster.Entry{}, err
	}
	entry := cluster.Entry{Name: key, About: kind}
	var size *goredis.IntCmd
	var members []string
	switch kind {
	case "string":
		entry.Value, err = client.GetRange(ctx, key, 0, mostBytes).Result()
	case "list":
		size = client.LLen(ctx, key)
		members, err = client.LRange(ctx, key, 0, mostMembers-1).Result()
	case "zset":
		size = client.ZCard(ctx, key)
		members, err = client.ZRange(ctx, key, 0, mostMembers-1).Result()
	case "set":
		size = client.SCard(ctx, key)
		members, _, err = client.SScan(ctx, key, 0, "", mostMembers).Result()
		slices.Sort(members)
	case "hash":
		size = client.HLen(ctx, key)
		var fields []string
		fields, _, err = client.HScan(ctx, key, 0, "", mostMembers).Result()
		for pair := range slices.Chunk(fields, 2) {
			members = append(members, strings.Join(pair, "="))
		}
	}
	if size != nil {
		entry.About = fmt.Sprint(kind, " of ", size.Val())
		entry.Value, err = strings.Join(members[:min(len(members), mostMembers)], ", "), errors.Join(err, size.Err())
	}
	ttl, ttlErr := client.PTTL(ctx, key).Result()
	if entry.TTL = max(ttl, 0); ttl == -1 {
		entry.About += " that never expires"
	}
	return entry, errors.Join(err, ttlErr)
}

func describeChannels(ctx context.Context, client *goredis.Client, pattern string) (entries []cluster.Entry, err error) {
	channels, err := client.PubSubChannels(ctx, pattern).Result()
	if len(channels) == 0 {
		return nil, err
	}
	slices.Sort(channels)
	channels = channels[:min(len(channels), cluster.MostEntries+1)]
	subscribers, err := client.PubSubNumSub(ctx, channels...).Result()
	if err != nil {
		return nil, err
	}
	for _, channel := range channels {
		entries = append(entries, cluster.Entry{Name: channel, About: fmt.Sprint("channel with ", subscribers[channel], " subscribed")})
	}
	return entries, nil
}
