package checker

import (
	"strings"
	"testing"
)

func TestModels(t *testing.T) {
	for _, c := range []struct {
		model, name, script string
		// check is the one that fails, if any does.
		check string
	}{
		{"reentrant", "in twice and out twice", "0 0 grant 1; 1 0 grant 1; 2 0 release; 3 0 release; 4 1 grant 2", ""},
		{"reentrant", "out only once", "0 0 grant 1; 1 0 grant 1; 2 0 release; 3 1 grant 2; 4 0 release", Exclusion},
		{"reentrant", "a loss ends every hold", "0 0 grant 1; 1 0 grant 1; 2 0 lost; 3 1 grant 2", ""},
		{"reentrant", "a new token on re-entry", "0 0 grant 1; 1 0 grant 2", Fencing},
		{"reentrant", "the same token after leaving", "0 0 grant 1; 1 0 release; 2 0 grant 1", Fencing},
		{"reentrant", "a frozen holder that enters again", "0 0 grant 1; 1 0 ask; 2 0 freeze; 2500 1 grant 2; 2600 1 release; 3000 0 resume; 3001 0 grant 1; 3002 0 lost", ""},
		{"rw", "a frozen writer, and a reader with its token", "0 0 write 5; 1 0 freeze; 2500 1 read 5; 3000 0 resume; 3001 0 lost", ""},
		{"semaphore:2", "a frozen holder, and tokens that mean nothing", "0 0 grant 1; 1 1 grant 2; 2 0 freeze; 2500 2 grant 1; 3000 0 resume; 3001 0 lost", ""},
		{"rw", "readers", "0 0 read; 1 1 read; 2 0 unread; 3 1 release; 4 2 write", ""},
		{"rw", "a mode given only when asking", "0 0 ask-read; 0 1 ask-read; 1 0 grant; 2 1 grant", ""},
		{"rw", "a writer among readers", "0 0 read; 1 1 read; 2 0 unread; 3 2 write; 4 1 unread", Exclusion},
		{"rw", "a reader beside a writer", "0 0 write; 1 1 read; 2 1 unread; 3 0 unwrite", Exclusion},
		{"rw", "a downgrade", "0 0 write; 1 0 read; 2 0 unwrite; 3 1 read", ""},
		{"rw", "a writer after a downgrade", "0 0 write; 1 0 read; 2 0 unwrite; 3 1 write", Exclusion},
		{"rw", "readers' tokens in any order", "0 0 read 5; 1 1 read 4; 2 2 read", ""},
		{"rw", "a writer's token below a reader's", "0 0 read 5; 1 0 unread; 2 1 write 4", Fencing},
		{"rw", "a reader behind a writer", "0 0 read; 1 1 ask; 2 2 ask-read; 9000 0 unread; 9001 1 write", ""},
		{"rw", "a reader kept from readers", "0 0 read; 2 2 ask-read; 9000 0 unread", Progress},
		{"semaphore:2", "two", "0 0 grant 2; 1 1 grant 1; 2 0 release; 2 2 grant", ""},
		{"semaphore:2", "three, if not for a tie", "0 0 grant; 1 1 grant; 2 2 grant; 2 0 release", ""},
		{"semaphore:2", "three", "0 0 grant; 1 1 grant; 2 2 grant; 3 0 release", Exclusion},
		{"semaphore:2", "three, two of them one worker's", "0 0 grant; 1 0 grant; 2 2 grant; 3 0 release", Exclusion},
		{"semaphore:2", "three, one of them frozen", "0 0 grant; 1 1 grant; 2 0 freeze; 2500 2 grant; 3000 0 resume; 3001 0 lost", ""},
		{"semaphore:2", "four, one of them frozen", "0 0 grant; 1 1 grant; 2 0 freeze; 2500 2 grant; 2600 3 grant; 3000 0 resume; 3001 0 lost", Exclusion},
		{"semaphore:2", "a permit that is never granted", "0 0 grant; 1 1 ask; 9000 0 release", Progress},
		{"election", "an observer that lags", "0 0 grant; 1 0 lost; 2 1 grant; 3 2 observe 0; 4 2 observe 1", ""},
		{"election", "one that learns before the leader", "0 0 ask; 1 2 observe 0; 2 0 grant", ""},
		{"election", "one that goes back", "0 0 grant; 1 0 lost; 2 1 grant; 3 2 observe 1; 4 2 observe 0", Exclusion},
		{"election", "a leader that never was", "0 0 grant; 1 2 observe 1", Exclusion},
		{"election", "a candidate that is then refused", "0 1 ask; 1 2 observe 1; 2 1 busy; 3 0 grant", Exclusion},
		{"election", "a candidate, while the leader stays", "0 0 grant; 1 1 ask; 2 2 observe 1; 100 0 release; 101 1 grant", Exclusion},
		{"election", "a candidate, once the leader is frozen", "0 0 grant 1; 1 1 ask; 2 0 freeze; 2500 2 observe 1; 2501 1 grant 2; 3000 0 resume; 3001 0 lost", ""},
		{"election", "going back to one that stands again", "0 0 grant; 1 0 release; 2 0 ask; 3 1 grant; 4 2 observe 1; 5 2 observe 0; 100 1 release; 101 0 grant", Exclusion},
		{"election", "two leaders", "0 0 grant; 1 1 grant; 2 0 lost", Exclusion},
		{"mutex", "modes mean nothing", "0 0 read; 1 1 read; 2 0 crash", Exclusion},
	} {
		r := judge(t, trialHeader(4), Options{Model: c.model}, script(c.script))
		for _, check := range defaultGates {
			failed, doubted := r.Checks[check].Verdict == Fail, r.Checks[check].Verdict == Inconclusive
			if doubted || failed != (check == c.check) {
				t.Errorf("%s, %s: %s is %+v", c.model, c.name, check, r.Checks[check])
			}
		}
		if drawn := len(r.Visualization) > 0; c.check == Exclusion && !drawn && !strings.Contains(c.script, "observe") {
			t.Errorf("%s, %s: there is no drawing", c.model, c.name)
		}
	}
}

func TestASemaphoreMustBeSeenFull(t *testing.T) {
	events := script("0 0 grant; 1 1 grant; 2 0 release; 3 2 grant; 4 - end")
	for model, want := range map[string]Verdict{"semaphore:1": Fail, "Semaphore:2": Pass, "semaphore:3": Inconclusive} {
		if r := judge(t, trialHeader(3), Options{Model: model}, events); r.Verdict != want {
			t.Errorf("%s: got %s %q", model, r.Verdict, r.Doubts)
		}
	}
}

func TestAModelIsNamedByTheHeaderOrRefused(t *testing.T) {
	header := trialHeader(2)
	header.Trial.Model = "rw"
	if r := judge(t, header, Options{}, script("0 0 read; 1 1 read; 2 0 release; 3 1 release")); r.Model != "rw" || r.Checks[Exclusion].Verdict != Pass {
		t.Errorf("got %+v", r)
	}
	for _, name := range []string{"queue", "semaphore", "semaphore:0", "semaphore:x", "semaphore:65537", "mutex:2"} {
		if _, err := New(header, Options{Model: name}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
