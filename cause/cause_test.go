package cause

import (
	"slices"
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/history"
)

// stories are those of each set of causes.
var stories = map[string][]string{
	"exclusion:holder-not-told": {
		"10 a take 1; 20 b ask; 30-1500 a cut-client; 1020 b grant 2",
		"10 a take 1; 20 b ask; 30-1500 a blackhole request; 1020 b grant 2",
		"10 a take 1; 20 b ask; 30-1500 a delay:links; 1020 b grant 2",
		"10 a take 1; 20 b ask; 30-1500 servers partition:leader; 1520 b grant 2",
		"10 a take 1; 20 b ask; 30-1500 servers kill:leader; 1520 b grant 2",
		// Told too late.
		"10 a take 1; 20 b ask; 300-700 a delay reply; 710-2000 a cut-client; 1300 b grant 2; 1600 a lost",
		// Its pings go on, and only its renewal has stopped.
		"10 a take 1; 20 b ask; 300-2000 a drop-reply reply; 0-2000 a hears; 1300 b grant 2",
		// Other faults beside the one that matters.
		"10 a take 1; 20 b ask; 30-1500 a cut-client; 0-1500 c clock:client; 1020 b grant 2",
		"10 a take 1; 20 b ask; 25 c ask; 30-1500 a cut-client; 40-50 c cancel; 45 c error; 1020 b grant 2",
		"10 a take 1; 20 b ask; 30-1500 a cut-client; 30-900 b cut-client; 1020 b grant 2",
	},
	"exclusion:lease-outlasted": {
		"10 a take 1; 20 b ask; 1020 b grant 2",
		"10 a take 1; 20 b ask; 30-1500 b cut-client; 1520 b grant 2",
		"10 a take 1; 20 b ask; 30-1500 b clock:client; 1020 b grant 2",
		"10 a take 1; 20-3000 a long-hold; 0-3000 a hears; 3010 b take 2",
		"10 a take 1; 20 b ask; 25 c ask; 40-50 c cancel; 45 c error; 1020 b grant 2",
	},
	"exclusion:stale-grant": {
		"10 a take 1; 0-2000 a hears; 20 b ask; 30-1500 b cut-client; 1520 b grant 2",
		"10 a take 1; 20 b ask; 25 c ask; 30-2400 servers partition:leader; 900 a lost; 901 a release;" +
			"2200 c grant 2; 2250 a failed; 2300 b grant 3",
		"10 a ask; 11-900 a delay reply; 901 a grant 1; 910 b ask; 1020 b grant 2",
	},
	"exclusion:stale-grant fencing:stale-grant": {
		"10 a ask; 11-1500 a delay reply; 20 b ask; 1020 b grant 2; 1020-2000 b hears; 1501 a grant 1",
	},
	"fencing:stale-grant": {"10 a ask; 11-1500 a delay reply; 20 b ask; 1020 b grant 2; 1100 b free; 1501 a grant 1"},
	"exclusion:late-release": {
		"10 a take 1; 20 b ask; 25 c ask; 30-1500 a cut-client; 900 a lost; 901 a release; 1020 b grant 2;" +
			"1505 c grant 3; 1506 a done",
		"10 a take 1; 20 b ask; 25 c ask; 30-600 a delay request; 30 a release; 300 a done; 301 b grant 2; 605 c grant 3",
		"10 a take 1; 20 b ask; 25 c ask; 31-600 a drop-reply reply; 30 a release; 32 b grant 2; 60 c grant 3; 61 a done",
	},
	"exclusion:own-late-release": {
		"10 a take 1; 30-600 a delay request; 30 a release; 300 a done; 400 a take 2; 410 b ask; 605 b grant 3",
	},
	"exclusion:waiter-left": {
		"10 a take 1; 20 b ask; 25 c ask; 40-500 b cancel; 42 c grant 2; 45 b error",
		"10 a take 1; 0-2000 a hears; 20 b ask; 25 c ask; 40-2000 b kill-client; 40 b crash; 1100 c grant 2",
		"10 a take 1; 0-2000 a hears; 20 b ask; 25 c ask; 40-2000 b cut-client; 1100 c grant 2",
	},
	"exclusion:wall-clock":     {"0-900 b clock:client; 10 a take 1; 20 b take 2"},
	"exclusion:sequence-wraps": {"0-900 servers wrap-sequence; 10 a take 1; 20 b take 2"},
	"exclusion:servers-forgot": {"10 a take 1; 20 b ask; 30-200 servers kill:leader; 220 b grant 2"},
	"exclusion:servers-forgot fencing:servers-forgot": {
		"10 a take 1; 20 b ask; 30-1500 servers kill:leader; 1520 b grant 1",
	},
	"fencing:servers-forgot": {"10 a take 1; 20 a free; 30-200 servers kill:leader; 220 b take 1"},
	"exclusion:granted-twice": {
		"10 a take 1; 11 b take 2",
		// A release that returns after the next grant is the usual thing.
		"5 c take 1; 6 a ask; 9 c release; 10 a grant 2; 11 b take 3; 12 c done",
	},
	"exclusion:granted-twice fencing:granted-twice": {"10 a take; 11 b take; 20 b free; 30 a free"},

	"fencing:no-token": {
		"10 a take; 20 b ask; 30-1500 a pause-client; 30 a freeze; 1020 b grant; 1100 b free; 1500 a thaw; 1510 a free",
	},
	"fencing:tokens-do-not-rise": {
		"10 a take 2; 20 a free; 30 b take 1",
		"10 a take 3; 20 a free; 30-200 servers kill:leader; 220 b take 2; 230 b free; 240 c take 1",
		"10 a take 2; 20 a free; 30 b ask; 31-1500 b delay reply; 1501 b grant 1",
	},
	"fencing:token-missing": {"10 a take 2; 20 a free; 30 b take"},
	"fencing:wall-clock":    {"10 a take 2; 20 a free; 25-900 b clock:client; 30 b take 1"},

	"progress:cancelled-acquire": {
		"10 a take; 20 b ask; 30-100 b cancel; 31 b error; 40 a free; 200 c ask",
		"10 a take; 20 b ask; 25 c ask; 28-100 b cut-client; 29 a free; 30-100 b cancel; 31 b error",
	},
	"progress:failed-acquire": {
		"10 a ask; 11-100 a drop-reply reply; 12 a error; 200 b ask",
		"10 a ask; 11-100 a drop-reply reply; 50-6000 a hears",
		"10 a ask; 400-900 a delay reply; 700-6000 a hears",
		"10 a ask; 11-300 servers kill:leader; 12 a error; 400 b ask",
	},
	"progress:failed-release": {
		"10 a take; 20 b ask; 30 a release; 31-100 a drop-reply request; 32 a failed",
		"10 a take; 20 b ask; 30 a release; 31-100 a blackhole request",
		"10 a take; 20 b ask; 25-300 servers kill:leader; 30 a release; 32 a failed",
		"10 a take; 20 b ask; 25-300 servers kill:leader; 30 a release; 32 a done",
		// The cancel left nothing in the way, as a later arrival was served.
		"1 c take; 2 b ask; 3-5 b cancel; 4 b error; 6 c free; 10 a take; 20 b ask; 30 a release;" +
			"31-100 a drop-reply request; 32 a done",
	},
	"progress:dead-client": {
		"10 a take; 20 b ask; 30-100 a kill-client; 30 a crash",
		"10 a take; 20 b ask; 25 c ask; 30-100 b kill-client; 30 b crash; 40 a free",
		"10 a take; 20 b ask; 30-1500 a cut-client; 900 a lost; 901 a release; 1400 a failed",
	},
	"progress:waiter-sleeps": {
		"10 a take; 20 b ask; 30-100 b drop-reply; 40 a free",
		"10 a take; 20 b ask; 40 a free; 41-100 b blackhole reply",
		"10 a take; 20 b ask; 30-1500 b cut-client; 1600 a free",
		"10 a take; 20 b ask; 30-1500 servers pause:leader; 1600 a free",
		"10 a ask; 11-100 a blackhole request",
		"10 a take; 20 b ask; 30-2000 servers partition:leader; 40 a release; 1900 a failed",
		"10 a ask; 11-100 a drop-reply reply; 20-100 a hears; 30 a grant; 40 b ask; 50-100 b drop-reply; 60 a free",
		"1-5 b drop-reply; 10 a take; 20 b ask; 40 a free",
	},
	"progress:client-broken": {
		"10 a take; 20 a release; 21-100 a drop-reply reply; 22 a failed; 200 a ask; 1000 a retry; 1800 a retry;" +
			"2600 a retry; 3400 a retry; 4200 a retry; 5000 a retry; 5800 a retry",
	},
	"progress:keys-collide": {"10 a take job/1; 20 b ask job.1"},
	"progress:wall-clock":   {"0-100 a clock:client; 10 a take; 20 b ask; 40 a free"},
	"progress:lost-wake-up": {"10 a take; 20 b ask; 40 a free", "10 a ask"},

	"": {"10 a take 1; 20 b ask; 30-1500 a cut-client; 900 a lost; 901 a free; 1020 b grant 2"},
}

func TestAFailureIsToldByWhatTheLockDid(t *testing.T) {
	for want, alike := range stories {
		for _, story := range alike {
			if got := tell(t, story, checker.Options{}).kinds(); got != want {
				t.Errorf("%s\n\tis %q, not %q", story, got, want)
			}
		}
	}
}

func TestEachFailedCheckHasOneCauseInWholeSentences(t *testing.T) {
	for _, alike := range stories {
		for _, story := range alike {
			j := tell(t, story, checker.Options{Require: []string{checker.Fairness}})
			var failed, explained []string
			for check, result := range j.report.Checks {
				if result.Verdict == checker.Fail {
					failed = append(failed, check)
				}
			}
			for _, c := range j.causes() {
				explained = append(explained, c.Check)
				if c.Kind == "" || !strings.HasSuffix(c.Why, ".") || !strings.HasSuffix(c.Fix, ".") {
					t.Errorf("%s: %+v", story, c)
				}
			}
			if slices.Sort(failed); !slices.Equal(failed, slices.Sorted(slices.Values(explained))) {
				t.Errorf("%s: %v failed, and %v have causes", story, failed, explained)
			}
		}
	}
}

func TestALeakHasTheKindOfItsHang(t *testing.T) {
	causes := tell(t, stories["progress:cancelled-acquire"][0], checker.Options{}).causes()
	if len(causes) != 2 || causes[1].Check != checker.Leak || causes[1].Kind != causes[0].Kind {
		t.Errorf("%+v", causes)
	}
}

func TestANeedlessLossIsToldByWhatEndedTheHold(t *testing.T) {
	for want, story := range map[string]string{
		"late-release":     "1 a take; 5-600 a delay request; 5 a release; 300 a done; 400 b take; 700 b lost",
		"own-late-release": "1 b take; 5-600 b delay request; 5 b release; 300 b done; 400 b take; 700 b lost",
		"wall-clock":       "400 b take; 500-900 b clock:client; 700 b lost",
		"gives-up-early":   "400 b take; 700 b lost",
	} {
		j := tell(t, story, checker.Options{})
		// The check itself needs a record of traffic, which stories lack.
		j.report.Checks[checker.NeedlessLoss] = checker.Result{
			Verdict: checker.Fail, Witnesses: []checker.Witness{{StartNS: 400 * millisecond, EndNS: 700 * millisecond}},
		}
		if causes := j.causes(); len(causes) != 1 || causes[0].Kind != want {
			t.Errorf("%s\n\tis %+v, not %s", story, causes, want)
		}
	}
}

func TestFairnessHasACauseOnlyIfItGates(t *testing.T) {
	const story = "10 a take; 20 b ask; 2000 a free; 2001 c take; 2010 c free; 2020 b grant"
	if j := tell(t, story, checker.Options{}); j.report.Checks[checker.Fairness].Verdict != checker.Fail {
		t.Errorf("%+v", j.report)
	} else if causes := j.causes(); causes != nil {
		t.Errorf("%+v", causes)
	}
	if got := tell(t, story, checker.Options{Require: []string{checker.Fairness}}).kinds(); got != "fairness:no-queue" {
		t.Error(got)
	}
}

func TestAFailureThatTheEventsDoNotShowStillHasACause(t *testing.T) {
	for _, witnesses := range [][]checker.Witness{nil, {{}}, {{Spans: make([]checker.Span, 2)}}} {
		report := checker.Report{Checks: map[string]checker.Result{}}
		for _, check := range checks {
			report.Checks[check.name] = checker.Result{Verdict: checker.Fail, Gates: true, Witnesses: witnesses}
		}
		if causes := Of(history.Header{}, nil, report); len(causes) != len(checks) || causes[0].Kind != "unexplained" {
			t.Errorf("%+v", causes)
		}
	}
}
