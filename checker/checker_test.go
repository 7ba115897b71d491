package checker

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lockbench/history"
)

// handoff earns a pass, if nothing that follows spoils it.
const handoff = "0 0 grant; 1 0 release; 2 1 grant; 3 1 release;"

type scenario struct {
	name, script string
	want         Verdict
}

func run(t *testing.T, check string, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			result := judge(t, trialHeader(3), Options{}, script(s.script)).Checks[check]
			if result.Verdict != s.want {
				t.Errorf("want %s, got %+v", s.want, result)
			}
		})
	}
}

func TestExclusion(t *testing.T) {
	loaded := repeat(100, 3000, 50, func(ms int) string {
		return fmt.Sprintf("%d 0 grant; %[1]d.1 1 grant; %[1]d.5 0 release; %[1]d.6 1 release; %d - stall 40", ms, ms+1)
	})
	run(t, Exclusion, []scenario{
		{"touching", "0 0 grant; 5 1 grant; 5 0 release; 6 1 release; 7 - end", Pass},
		{"overlap", "0 0 grant; 4 1 grant; 5 0 release; 6 1 release; 7 - end", Fail},
		{"told in time", "0 0 grant; 3 0 lost; 4 1 grant; 5 0 release; 6 1 release; 7 - end", Pass},
		{"granted twice", "0 0 grant; 4 0 grant; 5 0 release; 7 - end", Inconclusive},
		{"open at the end", "0 0 grant; 4 1 grant; 7 - end", Fail},
		{"a grant that arrives after the crash", "0 0 ask; 1 0 crash; 2 0 grant; 4 1 grant; 6 1 release; 7 - end", Pass},
		{"a crashed worker comes back", "0 0 ask; 1 0 crash; 2 0 ask; 3 0 grant; 4 1 grant; 7 - end", Fail},
		{"a notice delayed by a stall", "0 0 grant; 900 1 grant; 901 0 lost; 902 - stall 50; 903 1 release", Inconclusive},
		{"a stall long before", "0 0 grant; 500 - stall 50; 900 1 grant; 901 0 lost; 903 1 release", Fail},
		{"a stall long after", "0 0 grant; 900 1 grant; 901 0 lost; 903 1 release; 1300 - stall 50", Fail},
		{"an overlap much longer than the stall", "0 0 grant; 900 1 grant; 1000 - stall 50; 1900 0 lost; 1903 1 release", Fail},
		{"a stall that outlasts the lease", "0 0 grant; 3000 - wake; 3000 1 grant; 3001 0 release; 3002 1 release; 3003 - stall 3000", Inconclusive},
		{"a second stall before the first is recorded", "0 0 grant; 3000 - wake; 3000 1 grant; 3001 0 lost; 3002 1 release; 5000 - wake; 5001 - stall 5000", Inconclusive},
		{"a second stall before the notice", "0 0 grant; 3000 - wake; 3000 - stall 2900; 3001 1 grant; 7000 - wake; 7000 - stall 3900; 7001 0 lost; 7002 1 release", Inconclusive},
		{"a freeze before the notice", "0 0 grant; 2500 - wake; 2500 - stall 2400; 2501 1 grant; 2502 0 freeze; 2600 1 release; 2601 - wake; 9000 - wake; 9000 - stall 6300; 9001 0 resume; 9002 0 lost", Inconclusive},
		{"a second stall, when the notice was overdue", "0 0 grant; 3000 - wake; 3000 - stall 2900; 3001 1 grant; 9000 - stall 2900; 9001 0 lost; 9002 1 release", Fail},
		{"no lock, on a machine that is always stalling", loaded, Fail},
	})
}

func TestLateStampsCanMakeAnObserverSeemToGoBack(t *testing.T) {
	events := script("0 0 ask; 1 1 ask; 3000 - wake; 3000 1 grant; 3000.1 1 lost; 3000.2 0 grant; 3000.3 0 lost; 3001 - stall 3000;" +
		"3100 2 observe 0; 3101 2 observe 1")
	if result := judge(t, trialHeader(3), Options{Model: "election"}, events).Checks[Exclusion]; result.Verdict != Inconclusive {
		t.Errorf("got %+v", result)
	}
}

func TestFencing(t *testing.T) {
	run(t, Fencing, []scenario{
		{"no tokens", handoff, Skipped},
		{"rising through all 64 bits", "0 0 grant 1; 1 0 release; 2 1 grant 18446744073709551614; 3 1 release; 4 0 grant 18446744073709551615", Pass},
		{"equal", "0 0 grant 5; 1 0 release; 2 1 grant 5; 3 - stall 3000", Fail},
		{"falling", "0 0 grant 5; 1 0 lost; 2 1 grant 4", Fail},
		{"stamped out of order after a stall", "3000 0 grant 5; 3001 1 grant 4; 3002 - stall 3000", Inconclusive},
		{"tokens that stop", "0 0 grant 5; 1 0 release; 2 1 grant", Fail},
		{"on a key of their own", "0 0 grant 5; 1 0 release; 2 1/b grant", Fail},
		{"an overlap loses an update", "0 0 grant; 1 1 grant; 2 0 release; 3 1 release", Fail},
		{"unless one writes nothing", "0 0 grant; 1 1 grant; 2 0 lost; 3 1 release", Skipped},
		{"or tokens rise", "0 0 grant 1; 1 1 grant 2; 2 0 release; 3 1 release", Pass},
		{"touching loses none", "0 0 grant; 1 1 grant; 1 0 release; 3 1 release", Skipped},
	})
}

func TestFrozenWorkers(t *testing.T) {
	for _, c := range []struct {
		name, script       string
		exclusion, fencing Verdict
		stalled, lost      int
	}{
		{"a holder with tokens", "0 0 grant 1; 1 0 freeze; 2500 1 grant 2; 3000 0 resume; 3001 0 release; 3002 1 release", Pass, Pass, 1, 0},
		{"a holder with none, while the successor holds", "0 0 grant; 1 0 freeze; 2500 1 grant; 3000 0 resume; 3001 0 lost; 3002 1 release", Pass, Fail, 1, 1},
		{"a holder with none, after the successor", "0 0 grant; 1 0 freeze; 2500 1 grant; 2600 1 release; 3000 0 resume; 3001 0 release", Pass, Fail, 1, 1},
		{"a notice in the pipe", "0 0 grant; 1 0 freeze; 2 0 lost; 2500 1 grant; 2600 1 release; 3000 0 resume", Pass, Fail, 0, 1},
		{"a holder that never resumes", "0 0 grant; 1 0 freeze; 2500 1 grant; 2600 1 release; 3000 0 crash", Pass, Skipped, 1, 0},
		{"a holder with no successor", "0 0 grant; 1 0 freeze; 3000 0 resume; 3001 0 release; 3002 1 grant; 3003 1 release", Pass, Skipped, 0, 0},
		{"a successor with the same token", "0 0 grant 1; 1 0 freeze; 2500 1 grant 1; 2600 1 lost", Fail, Fail, 0, 0},
		{"a successor before the lease can have run out", "0 0 grant 1; 10 0 freeze; 15 1 grant 2; 2200 0 resume; 2201 0 lost; 2500 1 release", Fail, Pass, 0, 0},
		{"the same, late in a hold that was renewed", "0 0 grant 1; 9000 0 freeze; 9005 1 grant 2; 11200 0 resume; 11201 0 lost; 11500 1 release", Fail, Pass, 0, 0},
		{"the same, as the first lease runs out", "0 0 grant 1; 1950 0 freeze; 2001 1 grant 2; 4200 0 resume; 4201 0 lost; 4500 1 release", Pass, Pass, 1, 0},
		{"the same, with a fault on the servers", "0 0 grant 1; 10 0 freeze; 11 - fault kill; 15 1 grant 2; 2200 0 resume; 2201 0 lost; 2500 1 release", Pass, Pass, 1, 0},
		{"the same, with only the fault that froze it", "0 0 grant 1; 9 - fault pause-client; 10 0 freeze; 15 1 grant 2; 2200 0 resume; 2201 0 lost; 2500 1 release", Fail, Pass, 0, 0},
		{"a freeze too short to matter", "0 0 grant 1; 5000 0 freeze; 5001 0 resume; 6500 1 grant 2; 6600 1 release; 6700 0 release", Fail, Pass, 0, 0},
		{"a successor long after the thaw", "0 0 grant 1; 1 0 freeze; 3000 0 resume; 5100 1 grant 2; 5200 1 release; 5300 0 release", Fail, Pass, 0, 0},
		{"a holder that goes on long after the thaw", "0 0 grant 1; 1 0 freeze; 2500 1 grant 2; 3000 0 resume; 5200 1 release; 5300 0 release", Fail, Pass, 0, 0},
		{"one that is frozen again before it can tell", "0 0 grant 1; 1 0 freeze; 2500 1 grant 2; 3000 0 resume; 3001 0 freeze; 6000 0 resume; 6001 0 lost; 6002 1 release", Pass, Pass, 1, 0},
		{"one whose notice a stall holds up", "0 0 grant 1; 1 0 freeze; 2500 1 grant 2; 3000 0 resume; 6000 - wake; 6000 0 lost; 6001 1 release; 6002 - stall 3000", Pass, Pass, 1, 0},
		{"one that runs for a lease between two freezes", "0 0 grant 1; 1 0 freeze; 2500 1 grant 2; 3000 0 resume; 5100 0 freeze; 5101 0 resume; 5102 0 lost; 5103 1 release", Fail, Pass, 0, 0},
		{"a waiter whose token is the newer", "0 0 ask; 1 0 freeze; 2500 1 grant 2; 3000 0 resume; 3001 0 grant 3; 3002 0 release; 3003 1 release", Fail, Pass, 0, 0},
		{"an overlap from before the freeze", "0 0 grant 1; 1 1 grant 2; 2 0 freeze; 3 1 release; 3000 0 resume", Fail, Pass, 0, 0},
		{"two successors", "0 0 grant 1; 1 0 freeze; 2500 1 grant 2; 3000 0 resume; 3001 0 release; 3002 2 grant 3; 3003 1 release", Fail, Pass, 1, 0},
		{"its next hold", "0 0 grant 1; 1 0 freeze; 3000 0 resume; 3001 0 lost; 3002 0 grant 2; 3003 1 grant 3; 3004 - end", Fail, Pass, 0, 0},
		{"a grant in the pipe", "0 0 ask; 1 0 freeze; 2 0 grant 1; 2500 1 grant 2; 3000 0 resume; 3001 0 lost; 3002 1 release", Pass, Pass, 1, 0},
		{"a waiter on a free key", "0 0 ask; 1 0 freeze; 2500 1 grant 2; 3000 0 resume; 3001 0 grant 1; 3002 0 release; 3003 1 release; 3004 2 grant 3", Pass, Pass, 1, 0},
		{"with an earlier successor's token", "0 0 ask; 1 0 freeze; 2400 2 grant 1; 2401 2 release; 2500 1 grant 2; 3000 0 resume; 3001 0 grant 1; 3002 0 lost", Pass, Fail, 1, 0},
		{"with no token", "0 0 ask; 1 0 freeze; 2500 1 grant; 3000 0 resume; 3001 0 grant; 3002 0 lost; 3003 1 release", Pass, Fail, 1, 1},
		{"granted long after resuming", "0 0 ask; 1 0 freeze; 2500 1 grant 1; 3000 0 resume; 6000 0 grant 2; 6001 - end", Fail, Pass, 0, 0},
		{"a waiter while another held", "0 2 grant 1; 1 0 ask; 2 0 freeze; 3 2 release; 2500 1 grant 3; 3000 0 resume; 3001 0 grant 2; 3002 0 lost; 3003 1 release", Fail, Fail, 0, 0},
		{"a waiter in the holder's process", "0 2 grant 1; 1 0 ask; 2 2 freeze; 2 0 freeze; 2500 1 grant 2; 3000 0 resume; 3001 0 grant 3; 3002 - end", Fail, Pass, 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := judge(t, trialHeader(3), Options{}, script(c.script))
			if r.Checks[Exclusion].Verdict != c.exclusion || r.Checks[Fencing].Verdict != c.fencing || r.StalledHolders != c.stalled || r.LostUpdates != c.lost {
				t.Errorf("%d stalled holders, %d lost updates, %+v", r.StalledHolders, r.LostUpdates, r.Checks)
			}
		})
	}
}

func TestProgress(t *testing.T) {
	retries := func(every int, outcome string) string {
		return repeat(10, 9000, every, func(ms int) string { return fmt.Sprintf("%d 0 ask; %d 0 %s", ms, ms+1, outcome) })
	}
	run(t, Progress, []scenario{
		{"within the bound", "0 0 ask; 5000 0 grant", Pass},
		{"just past it", "0 0 ask; 5001 0 grant", Fail},
		{"never served", handoff + "4 0 ask; 6000 - end", Fail},
		{"refused again and again", retries(100, "busy"), Fail},
		{"timing out again and again", retries(900, "timeout"), Fail},
		{"asking now and then", retries(1500, "busy"), Pass},
		{"giving up", "0 0 ask; 4000 0 timeout; 4500 1 ask; 6000 1 grant; 20000 - end", Pass},
		{"a long hold", "0 0 grant; 1 1 ask; 20000 0 release; 20001 1 grant", Pass},
		{"a fault in force", "0 0 ask; 4000 - fault pause; 20000 - heal pause; 24000 0 grant", Pass},
		{"after the heal", "0 0 ask; 4000 - fault pause; 5000 - dud pause; 10100 0 grant", Fail},
		{"just before the next fault", "0 0 ask; 5010 - fault pause; 6000 - heal pause; 6001 0 grant", Fail},
		{"a fault that never heals", "0 0 ask; 1 - fault pause; 20000 - end", Inconclusive},
		{"steering", "0 0 ask; 1 - steer; 6000 - unsteer; 6001 0 grant", Fail},
		{"an election excuses a lease", "0 0 ask; 4000 - election; 6900 0 grant", Pass},
		{"and no more", "0 0 ask; 4000 - election; 7100 0 grant", Fail},
		{"a chain of elections", "0 0 ask; 4000 - election; 6000 - election; 8000 0 grant", Inconclusive},
		{"elections that do not add up", "0 0 ask; 4000 - election; 8000 - election; 12000 0 grant", Fail},
		{"the holder's crash", "0 1 grant; 1 0 ask; 4000 1 crash; 10900 0 grant", Pass},
		{"a crash during a release", "0 1 grant; 1 0 ask; 3999 1 release; 4000 1 crash; 6900 0 grant", Pass},
		{"a crash after a release", "0 1 grant; 1 0 ask; 10 1 release; 11 1 released; 4000 1 crash; 6900 0 grant", Fail},
		{"a crash ahead in line", "0 1 ask; 100 0 ask; 4000 1 crash; 7000 0 grant", Pass},
		{"a crash behind", "0 0 ask; 100 1 ask; 4000 1 crash; 6000 0 grant", Fail},
		{"the crash of one that was refused", "0 1 ask; 1 1 busy; 100 0 ask; 4000 1 crash; 6000 0 grant", Fail},
		{"a run of attempts beside a shorter one that is excused", repeat(0, 7500, 500, func(ms int) string {
			return fmt.Sprintf("%d 0 ask; %d 0 busy;", ms, ms+499) + map[int]string{500: "999 1 ask", 4000: "4499 - election"}[ms]
		}) + "7500 1 grant", Fail},
		{"the second crash of one that has turned away", "0 1 ask; 1 1 crash; 2 1 ask; 3 1 timeout; 4 1/b grant; 100 0 ask; 4000 1 crash; 6000 0 grant", Fail},
		{"a bystander's crash", "0 0 ask; 4000 1 crash; 6000 0 grant", Fail},
		{"turning from key to key", repeat(0, 9000, 1000, func(ms int) string {
			return fmt.Sprintf("%d 0 ask; %d 0 timeout; %d 0/b ask; %d 0/b timeout", ms, ms+499, ms+500, ms+999)
		}), Fail},
		{"turning between a free key and a held one", "0 1/b grant;" + repeat(0, 9000, 1000, func(ms int) string {
			return fmt.Sprintf("%d 0 ask; %d 0 timeout; %d 0/b ask; %d 0/b timeout", ms, ms+499, ms+500, ms+999)
		}), Pass},
		{"a crashed waiter", "0 0 ask; 1 0 crash; 20000 - end", Pass},
		{"a long stall", "0 0 ask; 9000 - wake; 9001 - stall 9000; 12000 0 grant", Pass},
		{"a hang after a long stall", "0 0 ask; 9000 - wake; 9001 - stall 9000; 15000 0 grant", Fail},
		{"a stall excuses its own length", "0 0 ask; 4000 - stall 1000; 5900 0 grant", Pass},
		{"and no more than that", "0 0 ask; 4000 - stall 1000; 6100 0 grant", Fail},
		{"two reports of one stall", "0 0 ask; 4000 - stall 1000; 4001 - stall 1000; 6100 0 grant", Fail},
		{"a hang that a stall hides", "0 0 ask; 4000 - stall 1000; 5900 - end", Inconclusive},
		{"a chain of short stalls", "0 0 ask;" + repeat(100, 7000, 100, func(ms int) string { return fmt.Sprintf("%d - stall 60", ms) }), Inconclusive},
		{"stalls that do not add up", "0 0 ask;" + repeat(100, 14000, 100, func(ms int) string { return fmt.Sprintf("%d - stall 60", ms) }), Fail},
		{"the probe", handoff + "4 - measured; 5 3 ask; 6000 - end", Fail},
	})
}

func TestAStallBetweenAttemptsDoesNotHideAHang(t *testing.T) {
	for _, between := range []string{"%[1]d - wake; %[1]d - stall 1500; %[1]d 0 ask;", "%[1]d - wake; %[1]d 0 ask; %[1]d - stall 1500;"} {
		events := script("0 0 ask;" + repeat(3000, 30000, 4500, func(ms int) string {
			return fmt.Sprintf("%d 0 busy;", ms) + fmt.Sprintf(between, ms+1500)
		}))
		for i, e := range events {
			if e.Op == history.Acquire && e.Type == history.Invoke {
				events[i].Waited = e.Time
			}
		}
		if result := judge(t, trialHeader(3), Options{}, events).Checks[Progress]; result.Verdict != Fail {
			t.Errorf("%s: got %+v", between, result)
		}
	}
}

func TestFairness(t *testing.T) {
	turns := func(from, to int) string {
		return repeat(from, to, 10, func(ms int) string { return fmt.Sprintf("%d 1 grant; %d 1 release", ms, ms+5) })
	}
	refusals := repeat(0, 300, 10, func(ms int) string {
		return fmt.Sprintf("%d 0 ask; %d 0 busy; %d 1 grant; %d 1 release", ms, ms+1, ms+2, ms+3)
	})
	run(t, Fairness, []scenario{
		{"asking at about the same time", "0 0 ask; 10 1 grant; 11 1 release; 12 0 grant", Pass},
		{"spinning in one acquire", "0 0 ask;" + turns(10, 300) + "300 0 grant", Fail},
		{"spinning through refusals", refusals, Fail},
		{"refused once and gone", "0 0 ask; 1 0 busy;" + turns(10, 3000), Pass},
		{"a timeout gives up the place", "0 0 ask; 100 0 timeout; 101 1 ask; 102 0 ask; 103 1 grant; 104 1 release; 105 0 grant", Pass},
		{"one request held up", turns(0, 2000) + "2000 0 ask;" + turns(2000, 2100) + "2100 0 grant", Pass},
		{"one waiter starved", turns(0, 30000) + "30000 0 ask;" + turns(30000, 31200) + "31200 0 grant", Fail},
		{"a stall", handoff + "4 0 ask; 2000 - stall 1990; 2001 1 grant", Pass},
		{"a fault", handoff + "4 0 ask; 5 - fault cut-client;" + turns(10, 3000) + "3000 - heal cut-client;" + turns(3000, 4000) + "4000 0 grant", Pass},
		{"the probe", handoff + "4 0 ask; 5 - measured; 2000 3 grant", Pass},
	})
	figures := judge(t, trialHeader(3), Options{}, script("0 0 ask;"+turns(100, 200)+"300 0 grant")).Fairness
	if want := (FairnessFigures{Overtakes: 10, OvertakeShare: 10.0 / 11, LongestWaitNS: 300e6, MostGrants: 10}); *figures != want {
		t.Errorf("want %+v, got %+v", want, *figures)
	}
}

func TestAPassIsEarned(t *testing.T) {
	const overlap = "10 0 grant 1; 11 1 grant 2; 12 0 release; 13 1 release;"
	for _, c := range []struct {
		script, fault string
		want          Verdict
		doubt         string
	}{
		{handoff + "9 - end", "", Pass, ""},
		{"", "", Inconclusive, "nothing was granted"},
		{handoff, "", Inconclusive, "no end event"},
		{handoff + "9 - abort", "", Inconclusive, "cut short"},
		{overlap + "20 - abort", "", Fail, ""},
		{"0 0 grant; 1 0 release; 2 0 grant; 3 0 release; 4 3 grant; 9 - end", "", Inconclusive, "another worker's grant"},
		{handoff + "4 - fault pause:leader; 5 - heal pause:leader; 9 - end", "pause", Pass, ""},
		{handoff + "4 - fault pause:leader; 5 - heal pause:leader; 9 - end", "pause:follower", Inconclusive, "never confirmed"},
		{handoff + "4 - fault pause; 5 - dud pause; 9 - end", "pause", Inconclusive, "never confirmed"},
		{handoff + "4 - fault pause; 5 - heal pause; 6 0 grant; 7 0 lost; 9 - end", "", Pass, ""},
		{handoff + "4 - fault pause; 5 - heal pause; 6 0 grant; 6 0 lost; 7 0 grant; 7 0 lost; 9 - end", "", Inconclusive, "soon after a heal"},
		{handoff + "4 0 grant; 5 0 lost; 6 - stall 40; 9 - end", "", Inconclusive, "1 of 3 holds"},
		{handoff + "4 0 grant; 3000 0 lost; 3001 - stall 2900; 3002 - end", "", Pass, ""},
		{handoff + "4 0 grant; 5 - fault pause; 6 - heal pause; 7 0 lost; 9 - end", "pause", Pass, ""},
	} {
		r := judge(t, trialHeader(3, strings.Fields(c.fault)...), Options{}, script(c.script))
		if r.Verdict != c.want || !strings.Contains(strings.Join(r.Doubts, "\n"), c.doubt) {
			t.Errorf("%s\nwant %s %q, got %s %q", c.script, c.want, c.doubt, r.Verdict, r.Doubts)
		}
	}
}

func TestGates(t *testing.T) {
	if gates, err := Gates([]string{"Fairness"}, []string{"fencing"}); err != nil || !slices.Equal(gates, []string{Exclusion, Progress, Fairness}) {
		t.Errorf("got %v, %v", gates, err)
	}
	for _, bad := range [][2][]string{{{"fair"}, nil}, {nil, {"all"}}, {{Progress}, {Progress}}} {
		if _, err := Gates(bad[0], bad[1]); err == nil {
			t.Errorf("%v is accepted", bad)
		}
	}
	events := script("0 0 grant 2; 1 0 release; 2 1 grant 1; 3 1 release; 4 - end")
	header := trialHeader(2)
	header.Trial.Gates = must(Gates(nil, []string{Fencing}))
	if r := judge(t, header, Options{}, events); r.Verdict != Pass || r.Checks[Fencing].Verdict != Fail {
		t.Errorf("an allowed check must be reported and not gate: %+v", r)
	}
	if r := judge(t, header, Options{Require: []string{Fencing}}, events); r.Verdict != Fail {
		t.Errorf("a required check must gate: %+v", r)
	}
}

func TestFailedTurnsTrueWhileTheTrialRuns(t *testing.T) {
	c := must(New(trialHeader(2), Options{}))
	for _, e := range script("0 0 grant; 1 1 grant; 2 0 release; 3 1 release; 1100 - wake; 1101 0 ask; 1500 0 grant") {
		c.Feed([]history.Event{e})
		if e.Time < 500e6 && c.Failed() {
			t.Fatal("failed before a stall could be recorded")
		}
	}
	if !c.Failed() {
		t.Error("not failed a second and a half after the overlap")
	}
}

func TestWitness(t *testing.T) {
	events := script("1000 0 grant 7; 1100 - fault partition:leader; 3204 1 grant 8; 3300 0 lost; 3400 1 release; 3500 - end")
	r := judge(t, trialHeader(2), Options{}, events)
	w := r.Checks[Exclusion].Witnesses[0]
	const want = `worker 1 was granted "a" while worker 0 held it
1.000 s  worker 0 is granted it with token 7 (line 7)
3.204 s  worker 1 is granted it with token 8 (line 19)
3.300 s  worker 0 is told that it has lost it (line 21)
3.400 s  worker 1 releases it (line 22)
both believed that they held it for 96ms
fault in force: partition:leader on zk1, from 1.100 s on`
	if got := w.Summary + "\n" + strings.Join(w.Lines, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
	if size := len(r.Visualization); size == 0 || size > 1e6 {
		t.Errorf("the visualization has %d bytes", size)
	}
}

// A lock that excludes nobody must not pile up evidence.
func TestManyViolationsAreCountedInLittleMemory(t *testing.T) {
	const holds = 2 * maxPending
	c := must(New(trialHeader(2), Options{}))
	c.Feed([]history.Event{{Op: history.Acquire, Type: history.OK}})
	for i := range int64(holds) {
		worker := int(i+1) % 2
		c.Feed([]history.Event{
			{Time: 2*i + 1, Worker: worker, Op: history.Acquire, Type: history.OK},
			{Time: 2*i + 2, Worker: 1 - worker, Op: history.Release, Type: history.Invoke},
		})
	}
	if kept := c.scope.pending.size; kept > maxPending {
		t.Errorf("%d suspects are kept", kept)
	}
	if result := c.Finish().Checks[Exclusion]; result.Violations != holds || len(result.Witnesses) != maxWitnesses {
		t.Errorf("%d violations, %d witnesses", result.Violations, len(result.Witnesses))
	}
}
