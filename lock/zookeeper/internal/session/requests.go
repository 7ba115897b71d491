package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"
)

// Request makes one call to the client library. While there is no connection it
// waits for one, or for the end of the session.
type Request func(*zk.Conn) error

// Interrupted reports whether a request lost its connection, so that it may or
// may not have taken effect.
func Interrupted(err error) bool { return errors.Is(err, zk.ErrConnectionClosed) }

// Retry repeats an idempotent step until it is not interrupted. It cannot spin:
// each turn waits for a new connection.
func Retry(step func() error) error {
	for {
		if err := step(); !Interrupted(err) {
			return err
		}
	}
}

func (s *Session) try(request Request) error {
	err := request(s.conn)
	switch {
	case err == nil:
		return nil
	case s.Err() != nil, errors.Is(err, zk.ErrSessionExpired):
		s.End()
		return ErrEnded
	case errors.Is(err, zk.ErrSessionMoved):
		// A handshake that we had given up has reached another server after all.
		s.dialer.hangUp()
		return zk.ErrConnectionClosed
	}
	return err
}

// Read makes a request that changes nothing, as often as it is interrupted.
func (s *Session) Read(request Request) error {
	return Retry(func() error { return s.try(request) })
}

// Write makes a request that a quorum must commit, once. Success extends the
// lease.
func (s *Session) Write(request Request) error {
	sent := time.Now()
	err := s.try(request)
	if err == nil {
		s.committed(sent)
	}
	return err
}

// Login adds a user:password identity, unless it is empty or has been added.
func (s *Session) Login(digest string) error {
	s.loginMu.Lock()
	defer s.loginMu.Unlock()
	if digest == "" || s.loggedIn[digest] {
		return nil
	}
	err := s.Read(func(c *zk.Conn) error { return c.AddAuth("digest", []byte(digest)) })
	s.loggedIn[digest] = err == nil
	return err
}

// Check is a write that changes nothing and fails unless the node exists.
func (s *Session) Check(node string) error {
	return s.Write(func(c *zk.Conn) error {
		_, err := c.Multi(&zk.CheckVersionRequest{Path: node, Version: -1})
		return err
	})
}

// CatchUp makes later reads show the outcome of every interrupted write. One
// that the leader has yet to see will be refused, as the session has moved.
func (s *Session) CatchUp() error {
	return Ignore(zk.ErrNoNode, Retry(func() error { return s.Check(s.Root) }))
}

// Create makes a node without data, once, and returns its path.
func (s *Session) Create(node string, flags int32) (created string, err error) {
	err = s.Write(func(c *zk.Conn) (err error) {
		created, err = c.Create(node, nil, flags, s.ACL)
		return err
	})
	return created, err
}

// Delete removes a node, once. It is no error if there is none.
func (s *Session) Delete(node string) error {
	return Ignore(zk.ErrNoNode, s.Write(func(c *zk.Conn) error { return c.Delete(node, -1) }))
}

// Stat describes a node, or returns zk.ErrNoNode.
func (s *Session) Stat(node string) (stat *zk.Stat, err error) {
	err = s.Read(func(c *zk.Conn) (err error) {
		_, stat, err = c.Get(node)
		return err
	})
	return stat, err
}

// Owns reports whether a node exists and belongs to this session.
func (s *Session) Owns(node string) (bool, error) {
	stat, err := s.Stat(node)
	return err == nil && stat.EphemeralOwner == s.ID(), Ignore(zk.ErrNoNode, err)
}

// MakeRoot creates the node of the prefix, if it is missing.
func (s *Session) MakeRoot() error {
	err := Retry(func() error {
		_, err := s.Create(s.Root, zk.FlagPersistent)
		return err
	})
	if errors.Is(err, zk.ErrNoNode) {
		return fmt.Errorf("the chroot %s does not exist", s.Chroot)
	}
	return Ignore(zk.ErrNodeExists, err)
}

// Ignore returns nil in place of an expected error.
func Ignore(expected, err error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// Watch is a watch that a read has left on one connection.
type Watch struct {
	session *Session
	node    string
	events  <-chan zk.Event
	broken  <-chan struct{}
}

// Watch makes a read that sets a watch on the node.
func (s *Session) Watch(node string, read func(*zk.Conn) (<-chan zk.Event, error)) (Watch, error) {
	w := Watch{session: s, node: node}
	err := s.Read(func(c *zk.Conn) (err error) {
		s.linkMu.Lock()
		w.broken = s.broken
		s.linkMu.Unlock()
		w.events, err = read(c)
		return err
	})
	return w, err
}

// Wait returns what happened to the node. If the connection breaks it returns
// zk.EventNotWatching, and the caller must look again. If the context ends, it
// removes the watch, so a session must not wait on one node for two purposes.
func (w Watch) Wait(ctx context.Context) (zk.EventType, error) {
	select {
	case event := <-w.events:
		return event.Type, w.session.Err()
	case <-w.broken:
		return zk.EventNotWatching, w.session.Err()
	case <-ctx.Done():
		w.session.dialer.unwatch(w.node)
		return zk.EventNotWatching, ctx.Err()
	}
}

// AwaitChange waits until a node has changed or is gone. It returns the event, and
// the node as it was before. If there was none, the Stat is nil.
func (s *Session) AwaitChange(ctx context.Context, node string) (zk.EventType, *zk.Stat, error) {
	for {
		var before *zk.Stat
		// Unlike ExistsW, GetW leaves no watch behind on a missing node.
		watch, err := s.Watch(node, func(c *zk.Conn) (events <-chan zk.Event, err error) {
			_, before, events, err = c.GetW(node)
			return events, err
		})
		if err != nil {
			return zk.EventNodeDeleted, nil, Ignore(zk.ErrNoNode, err)
		}
		if event, err := watch.Wait(ctx); err != nil || event != zk.EventNotWatching {
			return event, before, err
		}
	}
}
