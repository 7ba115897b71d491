package checker

import (
	"slices"
	"testing"

	"lockbench/history"
)

func TestALiveTrialMustShowMoreThanAMutex(t *testing.T) {
	const mutex = "0 0 grant; 1 1 ask; 2 0 release; 3 1 grant;"
	for model, c := range map[string]struct{ shows, doubt string }{
		"reentrant": {"4 1 grant; 5 1 release;", "no holder ever entered the lock again"},
		"rw":        {"4 1 read; 5 1 unwrite; 5.5 0 read; 5.6 0 unread;", "no two readers ever held the lock at once"},
		"election":  {"4 0 observe 1;", "no observer ever learnt of a leader"},
	} {
		header := trialHeader(2)
		header.Trial.Model, header.Trial.Contends = model, true
		if report := judge(t, header, Options{}, script(mutex+"6 1 release; 7 - end")); !slices.Equal(report.Doubts, []string{c.doubt}) {
			t.Errorf("%s used as a mutex is doubted for %q", model, report.Doubts)
		}
		if report := judge(t, header, Options{}, script(mutex+c.shows+"6 1 release; 7 - end")); report.Verdict != Pass {
			t.Errorf("%s is %s: %q", model, report.Verdict, report.Doubts)
		}
	}
}

func TestAHolderThatCannotEnterAgainHangsThoughOthersWait(t *testing.T) {
	for text, want := range map[string]Verdict{
		"0 0 grant; 1 1 ask; 2 0 ask; 6000 - end": Fail,
		"0 0 grant; 1 1 ask; 6000 - end":          Pass,
	} {
		if got := judge(t, trialHeader(2), Options{Model: "reentrant"}, script(text)).Checks[Progress]; got.Verdict != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

// A fault on worker 0 may end the lease of worker 1 only if they are one client.
func TestAFaultOnAClientHitsItsThreads(t *testing.T) {
	events := script("0 1 grant 1; 10 1 freeze; 11 - fault cut-client; 15 2 grant 2; 2200 1 resume; 2201 1 lost; 2500 2 release")
	for _, e := range events {
		if e.Op == history.Fault {
			e.Detail.Fault.Target = "worker 0"
		}
	}
	for want, sharing := range map[Verdict]history.Sharing{Pass: {0, 0, 1}, Fail: {0, 1, 1}} {
		header := trialHeader(3)
		header.Trial.Sharing = sharing
		if got := judge(t, header, Options{}, events).Checks[Exclusion]; got.Verdict != want {
			t.Errorf("with the clients %v: got %+v", sharing, got)
		}
	}
}
