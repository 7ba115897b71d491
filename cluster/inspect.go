package cluster

import (
	"context"
	"slices"
	"time"
)

// Inspector is a Service that can tell what a lock has left on its servers.
type Inspector interface {
	// Inspect reads what is stored under the prefix, which is not empty, and nothing else. It
	// changes nothing, and stops soon after MostEntries. With an error it returns what it has.
	Inspect(ctx context.Context, at Endpoint, prefix string) (Contents, error)
}

// MostEntries is how many of a node's entries are shown.
const MostEntries = 12

// Contents are what one node stores under a prefix.
type Contents struct {
	Entries []Entry
	// Unseen is a sentence about any kind of lock that leaves no entry.
	Unseen string
}

// Entry is a key, a node or a row. Its Name and Value are the user's text, and may be any bytes.
type Entry struct {
	Name, Value string
	// About is such as "ephemeral" or "list of 3".
	About string
	// TTL is 0 for an entry that does not expire by itself.
	TTL time.Duration
	// Session is the one that it ends with, if any.
	Session string
}

// SessionNamer is an Inspector whose sessions can be tied to clients.
type SessionNamer interface {
	// Session is the one that a reply on a client's link grants, as Entry names it, or "".
	Session(reply []byte) string
}

// Inspection is what came of asking one node.
type Inspection struct {
	Node string
	Contents
	Err error
}

// Inspect asks each node that clients are given, since they may differ. It returns
// nothing unless the service is an Inspector.
func (c *Cluster) Inspect(ctx context.Context, prefix string) []Inspection {
	inspector, ok := c.service.(Inspector)
	if !ok || prefix == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	all, _ := askAll(c, func(node int) (i Inspection, _ error) {
		if at := c.endpoints[node]; !at.Node.Hidden {
			i.Node = at.Node.Name
			i.Contents, i.Err = inspector.Inspect(ctx, at, prefix)
		}
		return i, nil
	})
	return slices.DeleteFunc(all, func(i Inspection) bool { return i.Node == "" })
}
