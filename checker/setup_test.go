package checker

import (
	"fmt"
	"strings"
	"testing"

	"lockbench/history"
)

// attempts has worker 0 fail for nine seconds, each time after so many milliseconds.
func attempts(from, lasting int, outcome func(ms int) string) string {
	return repeat(from, 9000, lasting+20, func(ms int) string { return fmt.Sprintf("%d 0 ask; %d 0 %s", ms, ms+lasting, outcome(ms)) })
}

func always(outcome string) func(int) string { return func(int) string { return outcome } }

func TestALockIsNotBlamedForOurSetUp(t *testing.T) {
	const quick = "0 1 ask; 2 1 grant; 3 1 release;"
	for _, c := range []struct {
		name, script string
		timeoutMS    int64
		want         Verdict
		setupError   string
	}{
		{"one error throughout", attempts(0, 100, always("error NOPERM")), 0, Inconclusive, "NOPERM"},
		{"but for its numbers", attempts(0, 100, func(ms int) string { return fmt.Sprint("error port:", ms) }), 0, Inconclusive, "port:0"},
		{"different errors", attempts(0, 100, func(ms int) string { return "error " + string(rune('p'+ms%7)) }), 0, Fail, ""},
		{"refusals", attempts(0, 100, always("busy")), 0, Fail, ""},
		{"errors after a grant", quick + attempts(10, 100, always("error NOPERM")), 0, Fail, ""},
		{"one error that a fault caused", "0 - fault cancel; 1 0 ask; 2 0 error cancelled; 3 - heal cancel; 4 1 ask; 9000 - end", 0, Fail, ""},
		{"a timeout that nothing has met", attempts(0, 5, always("error late")), 5, Inconclusive, ""},
		{"a timeout of a few round trips", quick + attempts(10, 5, always("error late")), 5, Inconclusive, ""},
		{"an ample timeout", quick + attempts(10, 500, always("error late")), 500, Fail, ""},
		{"a tight one, and a probe that hangs", quick + attempts(10, 5, always("error late")) + "9100 2 ask; 15000 - end", 5, Fail, ""},
	} {
		header := trialHeader(2)
		header.Trial.Load.TimeoutNS = c.timeoutMS * 1e6
		r := judge(t, header, Options{}, script(c.script))
		if got := r.Checks[Progress]; got.Verdict != c.want || r.SetupError != c.setupError {
			t.Errorf("%s: the error is %q, and progress %+v", c.name, r.SetupError, got)
		}
	}
}

func TestAPassOfTheHarnessIsEarned(t *testing.T) {
	const contended = "0 0 grant; 1 1 ask; 2 0 release; 2 0 released; 3 1 grant; 4 1 release; 4 1 released;"
	releases := func(outcome func(ms int) string) string {
		return repeat(10, 210, 2, func(ms int) string { return fmt.Sprintf("%d 0 grant; %[1]d 0 release; %[1]d 0 %s", ms, outcome(ms)) })
	}
	oneIn := func(n int) func(int) string {
		return func(ms int) string {
			return map[bool]string{true: "unreleased broken", false: "released"}[ms%(2*n) == 0]
		}
	}
	for _, c := range []struct {
		name, script, doubt string
	}{
		{"asking during a hold", contended, ""},
		{"being left waiting by a grant", "0 1 ask; 1 0 grant; 2 0 release; 3 1 grant; 4 1 release;", ""},
		{"taking turns", handoff, "no worker asked for a key while another held it"},
		{"meeting on different keys", handoff + "4 0 grant; 5 1/b grant; 6 1/b release; 7 0 release;", "no worker asked"},
		{"meeting only the probe", handoff + "4 0 grant; 5 2 ask; 6 0 release; 7 2 grant;", "no worker asked"},
		{"a rare error in a release", contended + releases(oneIn(100)), ""},
		{"frequent ones", contended + releases(oneIn(10)), "10 of 102 releases outside faults and stalls ended in an error, the first in broken"},
		{"frequent ones under a fault", contended + "5 - fault pause;" + releases(oneIn(10)) + "300 - heal pause;", ""},
		{"nothing but errors under a fault", contended + "5 - fault pause;" + releases(oneIn(1)) + "300 - heal pause;", "100 of 102 releases"},
		{"nothing but our timeouts", contended + "5 - measure; 6 0 ask; 106 0 timeout; 200 - measured;", "left no acquire the time"},
		{"going on after the end", contended + "5 - end; 6 0 grant; 7 0 release;", "after the end"},
		{"a stall after the end", contended + "5 - end; 50 - stall 40;", ""},
	} {
		header := trialHeader(2)
		header.Trial.Load, header.Trial.Contends = history.Load{Keys: 2, TimeoutNS: 100e6}, true
		r := judge(t, header, Options{}, script(c.script+"900 - end"))
		if doubts := strings.Join(r.Doubts, "; "); (r.Verdict == Pass) != (c.doubt == "") || !strings.Contains(doubts, c.doubt) {
			t.Errorf("%s: %s, with doubts %q", c.name, r.Verdict, doubts)
		}
	}
}

func TestExclusionIsClaimedOnlyWhereWorkersMet(t *testing.T) {
	events := script(handoff + "4 - end")
	byChance := trialHeader(2)
	byChance.Trial.Load.Rate = 20
	for _, header := range []history.Header{trialHeader(1), byChance} {
		if r := judge(t, header, Options{}, events); r.Verdict != Pass || r.Checks[Exclusion].Verdict != Skipped {
			t.Errorf("got %+v", r)
		}
		if r := judge(t, header, Options{Require: []string{Exclusion}}, events); r.Verdict != Inconclusive {
			t.Errorf("with exclusion required, got %s", r.Verdict)
		}
	}
}
