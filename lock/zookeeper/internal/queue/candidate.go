package queue

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/session"
)

// NewCandidate makes a ticket whose node holds a name.
func NewCandidate(s *session.Session, dir, name string) *Ticket {
	t := NewTagged(s, dir, "candidate")
	t.Data = []byte(name)
	return t
}

// First names the node with the lowest number, or nothing.
func (v View) First() string {
	numbered := slices.DeleteFunc(slices.Clone(v.Names), func(name string) bool {
		_, ok := Number(name)
		return !ok
	})
	if len(numbered) == 0 {
		return ""
	}
	return slices.MinFunc(numbered, func(a, b string) int { return strings.Compare(a[len(a)-Digits:], b[len(b)-Digits:]) })
}

// Leader returns the name in the node that pick takes for the leader's, or nothing. It
// first catches up: a new session may begin on a server that is behind what the last one saw.
func (l Line) Leader(pick func(View) string) (string, error) {
	if err := l.CatchUp(); err != nil {
		return "", err
	}
	for {
		view, err := l.List()
		leader := pick(view)
		if err != nil || leader == "" {
			return "", err
		}
		var name []byte
		err = l.Read(func(c *zk.Conn) (err error) {
			name, _, err = c.Get(l.Path(leader))
			return err
		})
		if !errors.Is(err, zk.ErrNoNode) {
			return string(name), err
		}
	}
}
