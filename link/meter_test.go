package link

import (
	"net"
	"testing"
	"time"
)

func roundTrip(t *testing.T, client, server net.Conn) {
	t.Helper()
	send(t, client, "ask")
	expect(t, server, "ask")
	send(t, server, "answer")
	expect(t, client, "answer")
}

func TestASampleCountsWhatWasDeliveredSinceTheLast(t *testing.T) {
	l, client, server := pair(t)
	roundTrip(t, client, server)
	send(t, server, "news")
	expect(t, client, "news")
	if got := l.TakeSample(); got.Requests != 1 || got.Replies != 2 || got.Slowest == 0 || !got.Broken.IsZero() {
		t.Errorf("got %+v", got)
	}
	if got := l.TakeSample(); got != (Sample{}) {
		t.Errorf("an idle link gave %+v", got)
	}
}

func TestASampleShowsAWaitThatStillGoesOn(t *testing.T) {
	for name, begin := range map[string]func(*testing.T, *Link, net.Conn, net.Conn){
		"a silent server": func(t *testing.T, _ *Link, client, server net.Conn) {
			send(t, client, "ask")
			expect(t, server, "ask")
		},
		"a held request, after the reply to another": func(t *testing.T, l *Link, client, server net.Conn) {
			trap := l.Trap(Requests, 1, Hold)
			send(t, client, "ask")
			<-trap.Sprung()
			send(t, server, "answer")
			expect(t, client, "answer")
		},
		"news that is cut off": func(t *testing.T, l *Link, _, server net.Conn) {
			l.Cut(Replies)
			send(t, server, "news")
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, client, server := pair(t)
			begin(t, l, client, server)
			for giveUp := time.Now().Add(10 * time.Second); l.TakeSample().Slowest < 30*time.Millisecond; time.Sleep(time.Millisecond) {
				if time.Now().After(giveUp) {
					t.Fatal("the wait does not grow from sample to sample")
				}
			}
		})
	}
}

func TestOnlyAConnectionThatTheClientDidNotEndIsBroken(t *testing.T) {
	for name, c := range map[string]struct {
		end    func(*testing.T, *Link, net.Conn, net.Conn)
		broken bool
	}{
		"the client hangs up": {func(t *testing.T, _ *Link, client, server net.Conn) {
			must(t, client.(*net.TCPConn).CloseWrite())
			expectEnd(t, server)
			must(t, server.Close())
		}, false},
		"the server hangs up": {func(t *testing.T, _ *Link, _, server net.Conn) { must(t, server.Close()) }, true},
		"a trap breaks it": {func(t *testing.T, l *Link, client, _ net.Conn) {
			l.Trap(Requests, 1, Break)
			send(t, client, "ask")
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			l, client, server := pair(t)
			roundTrip(t, client, server)
			c.end(t, l, client, server)
			expectEnd(t, client)
			if got := l.TakeSample(); got.Broken.IsZero() == c.broken {
				t.Errorf("got %+v", got)
			}
		})
	}
}
