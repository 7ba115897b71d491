package zookeeper

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"path"
	"strconv"
	"sync/atomic"

	"github.com/go-zookeeper/zk"
	"github.com/kballard/go-shellquote"

	"lockbench/cluster"
	"lockbench/internal/parallel"
)

// nearLimit is the number that the first sequential node gets after the fault. The
// second gets the last that there is, and the third is past the limit.
const nearLimit = math.MaxInt32 - 1

//go:embed Wrap.java
var wrapSource string

// wrapScript runs Wrap.java. Its first run leaves a jar, which spares later ones
// the compiler.
func wrapScript(programs cluster.Programs) string {
	withJar := cluster.Programs{"java": programs["java"], "classpath": programs["classpath"] + ":wrap.jar"}
	return "if [ -f wrap.jar ]; then main=Wrap; else main=Wrap.java; fi\n" +
		"exec " + shellquote.Join(java(withJar)...) + ` $main "$@"` + "\n"
}

// Faults is wrap-sequence: the counters behind sequential nodes are about to run out.
func (Service) Faults() []string { return []string{"wrap-sequence"} }

// Inflict puts the counter of every persistent node under the prefixes just below
// its limit. No server stops, and no session or connection is touched.
//
// The counters are raised in the leader's memory. Each create tells the other
// servers its parent's new count, so one under each node then carries the change to
// their memory and their logs. The fault is confirmed if there was such a node, and
// a follower has all the new counts.
func (s Service) Inflict(ctx context.Context, c *cluster.Cluster, fault string, prefixes []string) (bool, error) {
	if err := c.CheckFault(s, fault); err != nil {
		return false, err
	}
	var roots []string
	for _, prefix := range prefixes {
		root := path.Join("/", prefix)
		if root == "/" {
			return false, errors.New("an empty prefix would wrap nodes that are not ours")
		}
		roots = append(roots, root)
	}
	leader, err := c.AwaitLeader(ctx)
	if err != nil {
		return false, err
	}
	var spread spreader
	follower := c.Endpoint((leader + 1) % len(c.Topology().Nodes))
	err = connected(ctx, follower, func(conn *zk.Conn) error {
		mark, err := conn.Set("/", nil, -1) // only a write tells the present transaction id
		if err != nil {
			return err
		}
		spread.conn, spread.start = conn, mark.Mzxid
		command := append([]string{"sh", "wrap.sh", strconv.Itoa(nearLimit - 1)}, roots...)
		if _, err := c.Endpoint(leader).Host.Exec(ctx, command); err != nil {
			return err
		}
		return parallel.Each(roots, func(i int) error { return spread.walk(roots[i]) })
	})
	if err != nil {
		return false, fmt.Errorf("%s: %w", fault, err)
	}
	return spread.reached.Load() && !spread.missed.Load(), nil
}

// spreader carries the leader's counts to the follower that it is connected to.
type spreader struct {
	conn *zk.Conn
	// start is a transaction from before the fault. Newer nodes may have escaped it.
	start           int64
	reached, missed atomic.Bool
}

// touches bounds the creates under one node. One is enough unless clients' writes
// are in flight there, since the leader counts on from those.
const touches = 20

func (s *spreader) walk(node string) error {
	for touched := 0; ; touched++ {
		children, stat, err := s.conn.Children(node)
		switch {
		case err != nil:
		case stat.EphemeralOwner != 0 || stat.Czxid > s.start:
			return nil
		case nextNumber(stat) >= nearLimit:
			s.reached.Store(true)
			return parallel.Each(children, func(i int) error { return s.walk(node + "/" + children[i]) })
		case touched == touches:
			s.missed.Store(true)
			return nil
		default:
			err = s.touch(node)
		}
		switch {
		case errors.Is(err, zk.ErrNoNode):
			return nil
		case errors.Is(err, zk.ErrNoAuth):
			s.missed.Store(true)
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", node, err)
		}
	}
}

// touch creates and deletes a child in one transaction, so that no listing shows it.
func (s *spreader) touch(node string) error {
	child := node + "/lockbench-wrap"
	_, err := s.conn.Multi(
		&zk.CreateRequest{Path: child, Acl: zk.WorldACL(zk.PermAll)}, &zk.DeleteRequest{Path: child, Version: -1})
	return err
}

// nextNumber is a node's counter. The servers count creates, and show clients creates
// and deletes together, in a sum that overflows.
func nextNumber(stat *zk.Stat) uint32 { return uint32(stat.Cversion+stat.NumChildren) / 2 }
