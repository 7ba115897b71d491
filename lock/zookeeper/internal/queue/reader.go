package queue

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/session"
)

const reading = "read"

// Reader is a ticket that waits only for writers, which are plain tickets.
type Reader struct{ *Ticket }

// NewReader makes a reader's ticket for the line in a directory.
func NewReader(s *session.Session, dir string) Reader { return Reader{NewTagged(s, dir, reading)} }

// Reads says whether a node is a reader's.
func Reads(name string) bool { return strings.Contains(name, reading+Mark) }

// Wait watches the nearest writer ahead. One behind waits for this reader.
func (r Reader) Wait(ctx context.Context) (uint64, error) {
	return r.WaitBehind(ctx, func(v View) (string, error) {
		v.Names = slices.DeleteFunc(v.Names, func(name string) bool { return Reads(name) && name != r.Name })
		return v.Ahead(r.Name)
	})
}

// Downgraded is the reader that a writer becomes. It takes the writer's number: with a
// new one it would stand behind the next writer, which would be granted the key beside it.
type Downgraded struct {
	Reader
	Writer *Ticket
}

// Join creates the node, if the writer's session is still the client's.
func (d Downgraded) Join(context.Context) error {
	if d.Session != d.Writer.Session {
		return errors.New("the writer's session is over")
	}
	d.Name = d.stem() + d.Writer.Name[len(d.Writer.Name)-Digits:]
	return d.Write(func(c *zk.Conn) error {
		_, err := c.Multi(
			&zk.CheckVersionRequest{Path: d.Path(d.Writer.Name), Version: -1},
			&zk.CreateRequest{Path: d.Path(d.Name), Acl: d.ACL, Flags: zk.FlagEphemeral})
		return err
	})
}
