// Package session is one ZooKeeper session, for use by locks. It moves from
// server to server but is never replaced, and it knows how long it must last.
package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// ErrEnded means that the session has expired or been closed. Its nodes are gone
// or soon will be.
var ErrEnded = errors.New("the ZooKeeper session has ended")

// The library's own buffers take 3 MiB for each client.
const (
	requestBuffer    = 16 << 10 // holds a transaction on the longest key
	firstReplyBuffer = 4 << 10
)

// shortestLease is the least that we ask for, because the library bounds its
// handshake by that. Servers raise it to two ticks in any case.
const shortestLease = 200 * time.Millisecond

// Session is safe for concurrent use.
type Session struct {
	*Settings
	lease

	conn   *zk.Conn
	dialer dialer
	life   context.Context
	end    context.CancelFunc
	ready  chan struct{}
	id     int64 // set before ready is closed

	loginMu  sync.Mutex
	loggedIn map[string]bool

	linkMu sync.Mutex
	broken chan struct{} // closed and replaced when a connection breaks
}

// Start opens a session in the background. It lasts until it expires, End is
// called or the context ends. Its goroutines are counted in tasks.
func Start(ctx context.Context, settings *Settings, tasks *sync.WaitGroup) (*Session, error) {
	s := &Session{Settings: settings, ready: make(chan struct{}), broken: make(chan struct{}), loggedIn: map[string]bool{}}
	s.dialer.session = s
	s.life, s.end = context.WithCancel(ctx)
	_, events, err := zk.Connect(settings.Servers, max(settings.Lease, shortestLease),
		func(conn *zk.Conn) { s.conn = conn }, // before the library starts to dial
		zk.WithHostProvider(&s.dialer), zk.WithDialer(s.dialer.dial),
		zk.WithEventCallback(s.observe), zk.WithMaxConnBufferSize(requestBuffer),
		zk.WithLogger(Silence{}), zk.WithLogInfo(false))
	if err != nil {
		s.End()
		return nil, err
	}
	tasks.Go(func() {
		<-s.life.Done()
		s.conn.Close()
		s.dialer.hangUp()
		for range events { // closed when the library's goroutines have ended
		}
	})
	return s, nil
}

func (s *Session) observe(event zk.Event) {
	if event.Type != zk.EventSession {
		return
	}
	s.linkMu.Lock()
	defer s.linkMu.Unlock()
	switch event.State {
	case zk.StateHasSession:
		select {
		case <-s.ready:
		default:
			s.id = s.conn.SessionID()
			close(s.ready)
		}
	case zk.StateDisconnected:
		close(s.broken)
		s.broken = make(chan struct{})
	case zk.StateExpired:
		s.End()
	default:
	}
}

// Ready waits until the servers have opened the session.
func (s *Session) Ready(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	case <-s.life.Done():
		return ErrEnded
	case <-ctx.Done():
		err := fmt.Errorf("no session with ZooKeeper at %s: %w", strings.Join(s.Servers, ","), ctx.Err())
		return errors.Join(err, s.dialer.lastFailure())
	}
}

// ID is the session's id once it is ready.
func (s *Session) ID() int64 { return s.id }

// End closes the session, without waiting for the servers.
func (s *Session) End() { s.end() }

// Err is ErrEnded once the session is known to have ended, and nil until then.
func (s *Session) Err() error {
	if s.life.Err() != nil {
		return ErrEnded
	}
	return nil
}
