package zookeeper

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"

	"lockbench/cluster"
)

// mostVisits is more than are shown, as a queue's head is known only once all of it is.
const mostVisits = 200

// Inspect lists the nodes at /prefix and below, oldest first, but for parents with no data.
func (Service) Inspect(ctx context.Context, at cluster.Endpoint, prefix string) (contents cluster.Contents, err error) {
	created := map[cluster.Entry]int64{}
	err = connected(ctx, at, func(conn *zk.Conn) error {
		queue := []string{path.Join("/", at.Access.Database, prefix)}
		for i := 0; i < min(len(queue), mostVisits); i++ {
			name := queue[i]
			data, stat, err := conn.Get(name)
			var children []string
			if err == nil && stat.NumChildren > 0 {
				children, _, err = conn.Children(name)
			}
			if errors.Is(err, zk.ErrNoNode) {
				continue
			} else if err != nil {
				return cmp.Or(ctx.Err(), err)
			}
			for _, child := range children {
				queue = append(queue, name+"/"+child)
			}
			if len(children) == 0 || len(data) > 0 {
				created[entryOf(name, data, stat)] = stat.Czxid
			}
		}
		if len(queue) > mostVisits {
			return fmt.Errorf("there are over %d nodes", mostVisits)
		}
		return nil
	})
	contents.Entries = slices.SortedFunc(maps.Keys(created), func(a, b cluster.Entry) int {
		return cmp.Or(cmp.Compare(created[a], created[b]), cmp.Compare(a.Name, b.Name))
	})
	return contents, err
}

func entryOf(name string, data []byte, stat *zk.Stat) cluster.Entry {
	entry := cluster.Entry{Name: name, Value: string(data), About: "persistent"}
	if stat.EphemeralOwner != 0 {
		entry.About, entry.Session = "ephemeral", sessionName(uint64(stat.EphemeralOwner))
	}
	return entry
}

// sessionName is as in the servers' logs.
func sessionName(id uint64) string { return fmt.Sprintf("%#x", id) }

// Session reads the reply to a connect, which has its length, the protocol's version, the
// timeout, the session, the password's length and the password, and perhaps a flag.
func (Service) Session(reply []byte) string {
	const shortest, passwordLength = 40, 16
	if len(reply) < shortest {
		return ""
	}
	field := func(at int) uint32 { return binary.BigEndian.Uint32(reply[at:]) }
	if field(0) > shortest || field(4) != 0 || field(8) == 0 || field(20) != passwordLength {
		return ""
	}
	return sessionName(binary.BigEndian.Uint64(reply[12:]))
}
