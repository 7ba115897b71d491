package checker

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lockbench/history"
)

const milli = int64(time.Millisecond)

// linked is the header of a trial that records traffic, with a lease of 2 s.
func linked() history.Header {
	header := trialHeader(3)
	header.Trial.TrafficNS = 250 * milli
	return header
}

// sent is a stretch, in milliseconds, in which each of a worker's requests was answered at once.
func sent(worker int, from, to, requests int64) history.Event {
	return exchanged(worker, from, to, history.Exchange{Requests: requests, Replies: requests, SlowestNS: min(requests, 1) * milli})
}

func exchanged(worker int, from, to int64, exchange history.Exchange) history.Event {
	return history.Event{
		Time: to * milli, Waited: (to - from) * milli, Worker: worker, Op: history.Traffic, Type: history.Info,
		Detail: &history.Detail{Traffic: &exchange},
	}
}

// merged is a script with further events put in their places.
func merged(text string, more ...history.Event) []history.Event {
	events := slices.Concat(more, script(text))
	slices.SortStableFunc(events, func(a, b history.Event) int { return cmp.Compare(a.Time, b.Time) })
	for i := range events {
		events[i].Line = i + 2
	}
	return events
}

type trafficScenario struct {
	name, script string
	traffic      []history.Event
	want         Verdict
}

func runLinked(t *testing.T, check string, scenarios []trafficScenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			if result := judge(t, linked(), Options{}, merged(s.script, s.traffic...)).Checks[check]; result.Verdict != s.want {
				t.Errorf("want %s, got %+v", s.want, result)
			}
		})
	}
}

func TestLeak(t *testing.T) {
	const dropped = handoff + "100 0 ask; 101 - fault drop-reply; 200 - heal drop-reply;"
	polling := func(from, to int) string {
		return repeat(from, to, 20, func(at int) string { return strings.ReplaceAll("@ 0 ask; @.5 0 busy", "@", strconv.Itoa(at)) })
	}
	run(t, Leak, []scenario{
		{"blocked for a lease", dropped + "2100 0 grant", Fail},
		{"blocked to the end", dropped + "2100 - abort", Fail},
		{"blocked until the next fault", dropped + "1900 - fault delay; 2000 - heal delay; 2100 0 grant", Fail},
		{"refused for a lease", dropped + "201 0 busy;" + polling(220, 2100) + "2100 0 grant", Fail},
		{"given up in the end", dropped + "1900 0 timeout; 5000 1 grant", Fail},
		{"left behind by a release", handoff + "50 0 grant; 60 1 ask; 100 - fault drop-reply; 101 0 release; 200 - heal drop-reply; 2000 1 grant", Fail},
		{"a second to reconnect", dropped + "1300 0 grant", Pass},
		{"blocked only during the fault", handoff + "100 0 ask; 101 - fault cut-client; 3000 - heal cut-client; 3100 0 grant", Pass},
		{"held all the while", handoff + "50 1 grant; 100 0 ask; 101 - fault delay; 200 - heal delay; 3000 1 release; 3001 0 grant", Pass},
		{"not wanted in between", dropped + "300 0 timeout; 1100 0 ask; 2100 0 grant", Pass},
		{"long after the heal", dropped + "300 0 grant; 301 0 release; 9000 0 ask; 11000 0 grant", Pass},
		{"a lock that is always slow", "0 0 ask; 1500 0 grant; 1501 0 release; 1600 0 ask; 1601 - fault delay; 1700 - heal delay; 3300 0 grant", Pass},
		{"the holder died", handoff + "50 1 grant; 60 0 ask; 100 - fault kill-client; 101 1 crash; 200 - heal kill-client; 2300 0 grant", Pass},
		{"which explains one lease", handoff + "50 1 grant; 60 0 ask; 100 - fault kill-client; 101 1 crash; 200 - heal kill-client; 4100 0 grant", Fail},
		{"and only its own key", handoff + "50 1/b grant; 60 0 ask; 100 - fault kill-client; 101 1/b crash; 200 - heal kill-client; 2300 0 grant", Fail},
		{"the holder lost its lease", handoff + "50 1 grant; 60 0 ask; 100 - fault cut-client; 1500 1 lost; 3000 - heal cut-client; 5000 0 grant", Pass},
		{"an election restarts leases", handoff + "100 0 ask; 101 - fault kill; 900 - election; 3000 - heal kill; 5000 0 grant", Pass},
		{"a stall", dropped + "2000 - stall 1000; 2100 0 grant", Pass},
		{"a short stall", dropped + "2000 - stall 50; 2100 0 grant", Fail},
		{"no fault", handoff + "100 0 ask; 2100 0 grant", Skipped},
	})
}

func TestNeedlessLoss(t *testing.T) {
	const lost = "5000 0 grant; 6000 0 lost; 6001 0 release; 9000 - end"
	slow := func(worker int, from, to, slowest int64) []history.Event {
		return []history.Event{exchanged(worker, from, to, history.Exchange{Requests: 1, SlowestNS: slowest * milli})}
	}
	broken := func(at int64) []history.Event {
		return []history.Event{exchanged(0, 5900, 6150, history.Exchange{Requests: 1, BrokenAt: at * milli})}
	}
	runLinked(t, NeedlessLoss, []trafficScenario{
		{"no loss", handoff + "9 - end", nil, Pass},
		{"answered at once", lost, []history.Event{sent(0, 5500, 5750, 1)}, Fail},
		{"answered well within the lease", lost, slow(0, 5500, 5750, 200), Fail},
		{"it never renewed", lost, nil, Fail},
		{"just before the end", "5000 0 grant; 6000 0 lost; 6001 - end", nil, Fail},
		{"answered late", lost, slow(0, 5500, 5750, 600), Pass},
		{"a request that proves slow only afterwards", lost, slow(0, 6250, 6500, 600), Pass},
		{"slow just before the grant", lost, slow(0, 4500, 4750, 900), Pass},
		{"slow long before", lost, slow(0, 1000, 1250, 900), Fail},
		{"slow long after", lost, slow(0, 7000, 7250, 600), Fail},
		{"another worker's trouble", lost, slow(1, 5500, 5750, 600), Fail},
		{"its connection broke", lost, broken(5999), Pass},
		{"its connection broke only afterwards", lost, broken(6002), Fail},
		{"a fault on another's link", "5000 0 grant; 5100 - fault cut-client; 6000 0 lost; 8000 - heal cut-client; 9000 - end", nil, Fail},
		{"servers that could only refuse", "5000 0 grant; 5100 - fault partition; 6000 0 lost; 8000 - heal partition; 9000 - end", nil, Pass},
		{"an election", "5000 0 grant; 5100 - election; 6000 0 lost; 9000 - end", nil, Pass},
		{"frozen", "5000 0 grant; 5100 0 freeze; 7500 0 resume; 7501 0 lost; 9000 - end", nil, Pass},
		{"a long stall", "5000 0 grant; 6000 0 lost; 6001 - stall 900; 9000 - end", nil, Pass},
		{"a short stall", "5000 0 grant; 6000 0 lost; 6001 - stall 50; 9000 - end", nil, Fail},
		{"cut short before the reply was due", "5000 0 grant; 6000 0 lost; 6001 - abort", nil, Pass},
	})
}

func TestRequestStorm(t *testing.T) {
	const (
		before = "0 0 grant; 1 1 ask; 60 0 release; 61 1 grant; 62 1 release;"
		healed = before + "1000 - fault kill; 2000 - heal kill; 3000 0 grant; 3001 1 ask;"
		after  = healed + "5000 - end"
	)
	quiet := func(later ...history.Event) []history.Event {
		return append(later, sent(0, 10, 50, 0), sent(1, 10, 50, 0))
	}
	unanswered := exchanged(1, 3250, 3500, history.Exchange{Requests: 500, BrokenAt: 3251 * milli})
	runLinked(t, RequestStorm, []trafficScenario{
		{"as quiet as before", after, quiet(sent(0, 3250, 3500, 1), sent(1, 3250, 3500, 0)), Pass},
		{"a waiter", after, quiet(sent(1, 3250, 3500, 500)), Fail},
		{"a holder", after, quiet(sent(0, 3250, 3500, 500)), Fail},
		{"over several stretches", after, quiet(sent(1, 3100, 3200, 30), sent(1, 3200, 3300, 30)), Fail},
		{"two bursts", after, quiet(sent(1, 3100, 3200, 30), sent(1, 3300, 3400, 30)), Pass},
		{"a few times the calm rate", after, quiet(sent(1, 3250, 4250, 100)), Pass},
		{"it always polled", after, []history.Event{sent(1, 10, 50, 40), sent(1, 3250, 3500, 500)}, Pass},
		{"it polled faster at other times", after, []history.Event{sent(1, 10, 50, 6), sent(1, 50, 300, 500), sent(1, 3250, 3500, 900)}, Pass},
		{"it polled slowly", after, []history.Event{sent(1, 10, 50, 1), sent(1, 3250, 3500, 500)}, Fail},
		{"reconnecting without end", after, quiet(unanswered), Fail},
		{"after one dropped reply", before + "3000 0 grant; 3001 - fault drop-reply; 5000 - heal drop-reply", quiet(sent(0, 3250, 3500, 500)), Fail},
		{"before its own link is healed", healed + "3100 - fault cut-client; 5000 - heal cut-client", quiet(unanswered), Skipped},
		{"while the servers are down", healed + "3100 - fault kill; 5000 - heal kill", quiet(sent(1, 3250, 3500, 500)), Skipped},
		{"the key changed hands", healed + "3300 0 release; 3301 2 grant; 5000 - end", quiet(sent(1, 3250, 3500, 500)), Skipped},
		{"the harness asked again", healed + "3300 1 busy; 3301 1 ask; 5000 - end", quiet(sent(1, 3250, 3500, 500)), Skipped},
		{"no calm rate", after, []history.Event{sent(1, 3250, 3500, 500)}, Skipped},
		{"no fault", before + "3000 0 grant; 5000 - end", quiet(sent(0, 3250, 3500, 500)), Skipped},
	})
}

func TestTheChecksOfRecoveryGateOnlyWhenRequired(t *testing.T) {
	events := merged(`0 0 grant; 1 1 ask; 60 0 release; 61 1 grant; 62 1 release; 100 0 ask; 101 - fault delay; 200 - heal delay
		2100 0 grant; 3000 - fault delay; 3100 0 lost; 3200 - heal delay; 5000 - end`,
		sent(0, 0, 5, 1), sent(1, 1, 5, 1), sent(0, 10, 50, 0), sent(0, 2250, 2500, 500))
	unlinked := trialHeader(3)
	for _, check := range []string{Leak, NeedlessLoss, RequestStorm} {
		if got := judge(t, linked(), Options{}, events); got.Verdict != Pass || got.Checks[check].Verdict != Fail {
			t.Errorf("by default %s is %s, and the verdict %s %q", check, got.Checks[check].Verdict, got.Verdict, got.Doubts)
		}
		required := Options{Require: []string{check}}
		if got := judge(t, linked(), required, events).Verdict; got != Fail {
			t.Errorf("with %s required the verdict is %s", check, got)
		}
		if got := judge(t, unlinked, required, script(handoff+"9 - end")); got.Verdict != Inconclusive || got.Checks[check].Verdict != Skipped {
			t.Errorf("with nothing to judge %s is %s, and the verdict %s", check, got.Checks[check].Verdict, got.Verdict)
		}
	}
}

func TestAPassIsEarnedByTraffic(t *testing.T) {
	turns := repeat(100, 900, 4, func(at int) string {
		return strings.ReplaceAll("@ 0 grant; @.1 0 release; @.2 1 grant; @.3 1 release", "@", strconv.Itoa(at))
	}) + "1000 - end"
	counted := func(secondSeries int, rise uint64) []history.Event {
		reading := func(at int64, series int, requests uint64) history.Event {
			detail := &history.Detail{Counters: &history.Reading{Series: series, Requests: &requests}}
			return history.Event{Time: at * milli, Worker: history.NoWorker, Op: history.Counters, Type: history.Info, Detail: detail}
		}
		return []history.Event{reading(50, 0, 7), reading(950, secondSeries, 7+rise)}
	}
	unlinked, connected := trialHeader(3), trialHeader(3)
	connected.Trial.Setup.Runtime = "connect"
	for _, c := range []struct {
		name   string
		header history.Header
		events []history.Event
		doubt  string
	}{
		{"each on its own link", linked(), []history.Event{sent(0, 0, 999, 400), sent(1, 0, 999, 400)}, ""},
		{"none on any", linked(), nil, "no traffic reached the servers"},
		{"all on one", linked(), []history.Event{sent(0, 0, 999, 800)}, "worker 1 was granted keys 200 times while its own link carried nothing"},
		{"only a greeting on the other", linked(), []history.Event{sent(0, 0, 999, 800), sent(1, 0, 999, 2)}, "carried only 4 messages"},
		{"not recorded", unlinked, nil, ""},
		{"counted by the servers", unlinked, counted(0, 800), ""},
		{"counted in batches", unlinked, counted(0, 100), ""},
		{"only the harness was counted", unlinked, counted(0, 9), "no traffic reached the servers"},
		{"counters that were reset", unlinked, counted(1, 9), ""},
		{"the user's counters", connected, counted(0, 0), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := judge(t, c.header, Options{}, merged(turns, c.events...))
			if (got.Verdict == Pass) != (c.doubt == "") || !strings.Contains(strings.Join(got.Doubts, "\n"), c.doubt) {
				t.Errorf("got %s %q, want the doubt %q", got.Verdict, got.Doubts, c.doubt)
			}
		})
	}
}
