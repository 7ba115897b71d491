package link

import (
	"net"
	"slices"
	"sync"
	"testing"
)

// dialler opens further connections through one link, and returns their two ends.
func dialler(t *testing.T) (*Link, func() (client, server net.Conn)) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := New()
	t.Cleanup(l.Close)
	addr, err := l.Listen(Route{ID: 7, Upstream: listener.Addr().String()})
	must(t, err)
	return l, func() (client, server net.Conn) {
		client, err := net.Dial("tcp4", addr.String())
		must(t, err)
		server, err = listener.Accept()
		must(t, err)
		t.Cleanup(func() { _, _ = client.Close(), server.Close() })
		return client, server
	}
}

func TestTrapsFormAChainAndLaterRequestsOvertakeAHeldOne(t *testing.T) {
	l, dial := dialler(t)
	var mu sync.Mutex
	var fates []Fate
	l.Watch(func(m Message) {
		mu.Lock()
		defer mu.Unlock()
		if string(m.Bytes) == "first" {
			fates = append(fates, m.Fate)
		}
	})
	held, broken := l.Trap(Requests, 1, Hold), l.Trap(Requests, 1, Break)

	first, firstServer := dial()
	send(t, first, "first")
	<-held.Sprung()
	must(t, first.Close())
	second, secondServer := dial()
	send(t, second, "second")
	<-broken.Sprung()
	expectEnd(t, secondServer)
	third, thirdServer := dial()
	send(t, third, "third")
	expect(t, thirdServer, "third")

	expectSilence(t, firstServer)
	held.Clear()
	expect(t, firstServer, "first")
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(fates, []Fate{Held, Delivered}) {
		t.Errorf("the first message was shown as %v", fates)
	}
}

func TestASilencedConnectionTellsNeitherEndAndSparesOthers(t *testing.T) {
	l, dial := dialler(t)
	trap := l.Catch(Requests, 1, (*Trap).Silence)
	client, server := dial()
	send(t, client, "lost")
	<-trap.Sprung()
	other, otherServer := dial()
	send(t, other, "works")
	expect(t, otherServer, "works")
	expectSilence(t, server)

	send(t, server, "also lost")
	expectSilence(t, client)
	must(t, client.Close())
	expectSilence(t, server)
	trap.Break()
	expectEnd(t, server)
}

func TestResetBreaksEveryConnection(t *testing.T) {
	l, dial := dialler(t)
	first, _ := dial()
	_, second := dial()
	if n := l.Reset(); n != 2 {
		t.Errorf("%d connections were reset", n)
	}
	expectEnd(t, first)
	expectEnd(t, second)
}
