package link

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// pair is the two ends of one connection through a new link.
func pair(t *testing.T) (l *Link, client, server net.Conn) {
	t.Helper()
	l, dial := dialler(t)
	client, server = dial()
	return l, client, server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func send(t *testing.T, to net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(to, text)
	must(t, err)
}

func expect(t *testing.T, from net.Conn, want string) {
	t.Helper()
	must(t, from.SetReadDeadline(time.Now().Add(time.Minute)))
	got := make([]byte, len(want))
	if _, err := io.ReadFull(from, got); err != nil || string(got) != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func expectSilence(t *testing.T, from net.Conn) {
	t.Helper()
	must(t, from.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	if n, err := from.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %d bytes, %v; want silence", n, err)
	}
}

func expectEnd(t *testing.T, from net.Conn) {
	t.Helper()
	must(t, from.SetReadDeadline(time.Now().Add(time.Minute)))
	if n, err := from.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %d bytes, %v; want the end of the stream", n, err)
	}
}

func TestCutHoldsBytesAndTheCloseUntilEveryCutHeals(t *testing.T) {
	l, client, server := pair(t)
	first, second := l.Cut(Requests), l.Cut(Requests)
	if first.Held() {
		t.Error("a cut that has seen nothing says that it held")
	}
	send(t, client, "late")
	must(t, client.(*net.TCPConn).CloseWrite())
	send(t, server, "the other way works")
	expect(t, client, "the other way works")
	expectSilence(t, server)

	first.Heal()
	expectSilence(t, server)
	for !second.Held() {
		time.Sleep(time.Millisecond)
	}
	second.Heal()
	expect(t, server, "late")
	expectEnd(t, server)
}

func TestCutWhereSparesOtherRoutes(t *testing.T) {
	l, client, server := pair(t)
	cut := l.CutWhere(func(peer Peer) Direction {
		if peer.Route == 7 {
			return 0
		}
		return Both
	})
	send(t, client, "x")
	expect(t, server, "x")
	if want := (Traffic{1, 7, Requests}); cut.Held() || l.Traffic() != want {
		t.Errorf("held %v, traffic %v; want %v", cut.Held(), l.Traffic(), want)
	}
}

func TestTrapHitsOnlyTheNthMessage(t *testing.T) {
	for name, end := range map[string]func(*Trap){"clear": (*Trap).Clear, "break": (*Trap).Break} {
		t.Run(name, func(t *testing.T) {
			l, client, server := pair(t)
			trap := l.Trap(Replies, 2, Hold)
			send(t, client, "not counted")
			expect(t, server, "not counted")
			send(t, server, "one")
			expect(t, client, "one")
			send(t, server, "two")
			<-trap.Sprung()
			expectSilence(t, client)
			if end(trap); name == "clear" {
				expect(t, client, "two")
			} else {
				expectEnd(t, client)
				expectEnd(t, server)
			}
		})
	}
}

// If each message waited for the one before, this would take over four minutes.
func TestDelayKeepsOrderAndDoesNotCapThroughput(t *testing.T) {
	const delay = 250 * time.Millisecond
	l, client, server := pair(t)
	l.AddDelay(delay)
	payload := bytes.Repeat([]byte("0123456789abcde"), inFlight*bufferSize/15)
	var sending sync.WaitGroup
	start := time.Now()
	sending.Go(func() { _, _ = client.Write(payload) })
	expect(t, server, string(payload[:1]))
	if took := time.Since(start); took < delay {
		t.Errorf("the first byte came after %v", took)
	}
	expect(t, server, string(payload[1:]))
	sending.Wait()
}

func TestTheEndOfADelayReachesMessagesUnderWay(t *testing.T) {
	l, client, server := pair(t)
	l.AddDelay(time.Hour)
	send(t, client, "late")
	for l.Delayed() == 0 {
		time.Sleep(time.Millisecond)
	}
	expectSilence(t, server)
	l.AddDelay(-time.Hour)
	expect(t, server, "late")
}
