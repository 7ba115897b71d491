package session

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestLease(t *testing.T) {
	start := time.Now()
	at := func(ms int) time.Time { return start.Add(time.Duration(ms) * time.Millisecond) }
	var l lease
	expect := func(why string, want time.Time) {
		t.Helper()
		if got := l.Expiry(); !got.Equal(want) {
			t.Errorf("%s: the lease ends at %v, want %v", why, got.Sub(start), want.Sub(start))
		}
	}

	l.connected(at(0), at(10), 2*time.Second)
	if l.Expiry().After(start) {
		t.Error("a handshake alone gave a lease")
	}
	l.committed(at(20))
	expect("a write vouches for the handshake", at(1800))

	l.answered(at(600), at(610))
	expect("a reply alone adds nothing", at(1800))
	l.committed(at(1100))
	expect("the follower may not have reported yet", at(1800))
	l.committed(at(1110))
	expect("by now it has", at(2400))

	l.answered(at(1200), at(2300))
	l.committed(at(2310))
	expect("a late reply may be of a request that was just as late", at(2400))
	l.committed(at(2800))
	expect("and counts from when that was sent", at(3000))

	l.connected(at(2900), at(2910), time.Second)
	if l.Expiry().After(at(2900)) {
		t.Error("the lease outlasted a change to a shorter timeout")
	}
}

func TestIdleSessionKeepsFewContacts(t *testing.T) {
	var l lease
	now := time.Now()
	l.connected(now, now, time.Second)
	for range 10_000 {
		now = now.Add(time.Millisecond)
		l.answered(now, now)
	}
	if len(l.contacts) > spacingShare+1 {
		t.Errorf("%d contacts", len(l.contacts))
	}
}

func TestEscapeGivesEachTextItsOwnName(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.StringMatching(`[./%]{0,3}|zookeeper`))
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		name := Escape(text)
		illegal := func(r rune) bool { return r <= ' ' || r > '~' || r == '/' }
		if name == "" || name == "." || name == ".." || strings.ContainsFunc(name, illegal) {
			t.Fatalf("%q is no znode name", name)
		}
		if back, err := url.QueryUnescape(strings.TrimSuffix(name, "%")); err != nil || back != text {
			t.Fatalf("%q reads back as %q, %v", name, back, err)
		}
	})
}
