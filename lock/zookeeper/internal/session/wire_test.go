package session

import (
	"context"
	"errors"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/cluster"
	"lockbench/cluster/zookeeper"
	"lockbench/internal/testbed"
)

func TestReconnection(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ensemble := testbed.Start(t, zookeeper.Service{}, testbed.Local, cluster.Options{})
	settings, err := Configure(testbed.Config(ensemble, time.Hour))
	must(err)
	var tasks sync.WaitGroup
	t.Cleanup(tasks.Wait)
	s, err := Start(t.Context(), settings, &tasks)
	must(err)
	must(s.Ready(t.Context()))
	if s.Timeout() != 10*time.Minute {
		t.Errorf("the timeout is %v, not the servers' longest", s.Timeout())
	}

	must(s.MakeRoot())
	watchRoot := func() Watch {
		watch, err := s.Watch(s.Root, func(c *zk.Conn) (events <-chan zk.Event, err error) {
			_, _, events, err = c.GetW(s.Root)
			return events, err
		})
		must(err)
		return watch
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	abandoned := watchRoot()
	if _, err := abandoned.Wait(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("a wait that was given up gave %v", err)
	}
	watch := watchRoot()
	if len(abandoned.events) == 0 {
		t.Error("the library still keeps a watch that was given up")
	}
	s.dialer.hangUp()
	if event, err := watch.Wait(t.Context()); event != zk.EventNotWatching || err != nil {
		t.Errorf("a broken connection gave %v, %v", event, err)
	}

	var stat *zk.Stat
	must(s.CatchUp())
	must(s.Write(func(c *zk.Conn) (err error) { stat, err = c.Set(s.Root, nil, -1); return err }))
	must(s.CatchUp())
	select {
	case event := <-watch.events:
		t.Errorf("a watch was restored: %v", event)
	default:
	}

	// The next handshake must carry the last transaction seen. If that is one which
	// no server has reached, all must refuse.
	s.End()
	tasks.Wait()
	if s.dialer.lastZxid < stat.Mzxid {
		t.Errorf("the last transaction seen is %d, before the write %d", s.dialer.lastZxid, stat.Mzxid)
	}
	ahead := &Session{Settings: settings, life: t.Context()}
	ahead.dialer = dialer{session: ahead, servers: settings.Servers, lastZxid: stat.Mzxid << 8}
	conn, err := ahead.dialer.dial("tcp", settings.Servers[0], 0)
	must(err)
	defer ahead.dialer.hangUp()
	ahead.dialer.Connected()
	handshake := make([]byte, 4+28) // a new session, with every field 0
	handshake[3] = 28
	_, err = conn.Write(handshake)
	must(err)
	if _, err := conn.Read(handshake); !errors.Is(err, io.EOF) {
		t.Errorf("a server that is behind answered: %v", err)
	}

	// A handshake may be sent in time, and answered only when the session has lapsed.
	late := &Session{Settings: settings}
	late.life, late.end = context.WithCancel(t.Context())
	late.timeout = time.Minute
	lapse := time.Now().Add(100 * time.Millisecond)
	late.dialer = dialer{session: late, servers: settings.Servers, downSince: lapse.Add(-late.timeout)}
	conn, err = late.dialer.dial("tcp", settings.Servers[0], 0)
	must(err)
	defer late.dialer.hangUp()
	clear(handshake[4:])
	_, err = conn.Write(handshake)
	must(err)
	<-time.After(time.Until(lapse))
	if _, err := conn.Read(handshake); !errors.Is(err, io.EOF) || late.Err() == nil {
		t.Errorf("a session that had lapsed was taken up again: %v", err)
	}
}
