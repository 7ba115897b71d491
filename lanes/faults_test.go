package lanes

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/cluster"
	redisservice "lockbench/cluster/redis"
	"lockbench/driver"
	"lockbench/history"
	"lockbench/internal/testbed"
	"lockbench/lock/redis"
	"lockbench/rig"
)

// asDriver makes the test binary serve redis-fenced.
const asDriver = "LANES_TEST_AS_DRIVER"

func TestMain(m *testing.M) {
	if os.Getenv(asDriver) != "" {
		driver.Serve(redis.NewFenced)
	}
	m.Run()
}

func fenced(t *testing.T, service cluster.Service) rig.Subject {
	testbed.Require(t, service, testbed.Local)
	self := driver.Command{Path: os.Args[0], Env: []string{asDriver + "=1", "GORACE=atexit_sleep_ms=0"}}
	return rig.Subject{Name: "fenced", Service: service, Factory: redis.NewFenced,
		Drivers: func(context.Context, string) ([]driver.Command, error) { return []driver.Command{self}, nil }}
}

// confirmed names a play's faults whose effect was seen.
func confirmed(p Play) (names []string) {
	for _, e := range p.Events {
		if e.Op == history.Fault && e.Type == history.OK {
			names = append(names, e.Detail.Fault.Kind)
		}
	}
	return names
}

func TestEveryFaultIsConfirmedInDriversAndHereAndASoundLockSurvivesIt(t *testing.T) {
	faults := map[string]string{
		"a acquire; b acquire; a cut; wait 1; wait grant":                  "cut-client",
		"a acquire; a reset":                                               "drop-reply",
		"a drop reply; a drop request; a acquire; wait message":            "drop-reply drop-reply",
		"a acquire; a stall request; a release; wait message; a deliver":   "delay",
		"a slow reply 1 0.2; a acquire; wait message":                      "delay",
		"a slow 20; a acquire; wait 0.3":                                   "delay",
		"a acquire; b acquire; b blackhole reply; a release; wait message": "blackhole",
		"a acquire; b acquire; b cancel":                                   "cancel",
		"a acquire; b cancel reply; b acquire; wait message":               "cancel",
		"a acquire; b acquire; a hold 1.1":                                 "long-hold",
		"a acquire; b acquire; a freeze; wait 1; wait grant; a thaw":       "pause-client",
		"a acquire; b acquire; a freeze; a kill":                           "pause-client kill-client",
		"a acquire; b acquire; servers flush-scripts; leader pause":        "flush-scripts pause",
	}
	if runtime.GOOS == "linux" && runtime.GOARCH == "amd64" {
		faults["a acquire; b clock +3; b acquire; a clock -3; wait 0.5"] = "clock clock"
	}
	var texts []string
	for text := range faults {
		texts = append(texts, text)
	}
	for _, where := range []string{"here", "in drivers"} {
		t.Run(where, func(t *testing.T) {
			subject := fenced(t, redisservice.Service{Durable: true})
			t.Parallel()
			if where != "here" {
				subject.Factory = nil
			}
			plays, _ := play(t, subject, 0, parse(t, texts...))
			for i, p := range plays {
				// On a machine that stalls, a play may end in a doubt.
				if got := strings.Join(confirmed(p), " "); got != faults[texts[i]] || p.Report.Verdict == checker.Fail {
					t.Errorf("%s: confirmed %q, and got %+v", texts[i], got, p.Report)
				}
			}
		})
	}
}

func TestAMessageThatNeverComesIsNamed(t *testing.T) {
	subject := fenced(t, redisservice.Service{Durable: true})
	t.Parallel()
	plays, _ := play(t, subject, 0, parse(t, "a drop request 90; a acquire"))
	expectAll(t, plays, checker.Inconclusive, "step 1 (a drop request 90) could not happen: a sent only")
}

func TestOneKillOfAServerServesEveryLane(t *testing.T) {
	subject := fenced(t, redisservice.Service{}) // it forgets its tokens
	t.Parallel()
	scripts := parse(t, "a acquire; a release; b acquire; leader kill", "a acquire; wait 0.2; a release; a acquire; leader kill")
	plays, peak := play(t, subject, 0, slices.Repeat(scripts, 10))
	for _, p := range plays {
		if !slices.Equal(confirmed(p), []string{"kill"}) || p.Report.Checks[checker.Fencing].Verdict != checker.Fail {
			t.Errorf("confirmed %v, and got %+v", confirmed(p), p.Report)
		}
	}
	if peak != len(plays) {
		t.Errorf("only %d lanes ran at once", peak)
	}
}

func TestAKillOnTheSecondSiteSparesTheOtherLanes(t *testing.T) {
	subject := fenced(t, redisservice.Service{}) // it forgets its tokens
	t.Parallel()
	const lastsThroughIt = "a acquire; a release; a acquire; b acquire; a hold 3"
	scripts := parse(t, "a acquire; a release; b acquire; leader kill", lastsThroughIt)
	plays, _ := playWith(t, subject, Options{Scripts: scripts, SecondSite: true})
	hit, spared := plays[0].Report, plays[1].Report
	if hit.Checks[checker.Fencing].Verdict != checker.Fail || spared.Verdict == checker.Fail {
		t.Errorf("got %+v and %+v", hit, spared)
	}
}
