package checker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"lockbench/history"
	"lockbench/history/track"
)

// log writes an application's lines from steps such as "1.250 web acquire".
func log(steps ...string) string {
	var text strings.Builder
	for _, step := range steps {
		f := strings.Fields(step)
		fmt.Fprintf(&text, `{"time":"2026-01-02T15:04:0%sZ","worker":"%s","op":%q,"type":"ok","key":"job"}`+"\n", f[0], f[1], f[2])
	}
	return text.String()
}

func TestProductionLogs(t *testing.T) {
	first := log("1.000 w acquire", "2.000 w release")
	for _, c := range []struct {
		name  string
		hosts []string
		want  Verdict
		why   string
	}{
		{"in turn", []string{first, log("2.010 w acquire", "3.000 w release")}, Pass, ""},
		{"within the skew", []string{first, log("1.960 w acquire", "3.000 w release")}, Inconclusive, "within the skew"},
		{"beyond it, with one name on two hosts", []string{first, log("1.900 w acquire", "3.000 w release")}, Fail, ""},
		{"the first end is missing", []string{log("0.500 w acquire"), first}, Inconclusive, "not in the log"},
		{"both ends are missing", []string{log("0.500 w acquire"), log("1.500 w acquire")}, Inconclusive, "not in the log"},
		{"the second end is missing", []string{first, log("1.500 w acquire")}, Fail, ""},
		{"a missing end hides no other overlap", []string{log("0.500 w acquire"), first, log("1.500 w acquire", "1.600 w release")}, Fail, ""},
		{"granted twice", []string{log("1.000 w acquire", "2.000 w acquire", "3.000 w release")}, Inconclusive, "not in the log"},
		{"a start in mid-hold", []string{log("0.500 w release"), first}, Pass, ""},
		{"a log that starts later", []string{log("3.000 w release"), first}, Pass, ""},
		{"a grant during that hold", []string{log("1.000 v acquire", "2.000 v release", "3.000 w release")}, Inconclusive, "own grant is not in the log"},
		{"an end in mid-hold", []string{first, log("3.000 w acquire")}, Pass, ""},
		{"lines a little out of order", []string{log("1.000 v acquire", "2.010 w acquire", "2.000 v release", "3.000 w release")}, Pass, ""},
		{"a start in two holds", []string{strings.Replace(log("0.500 w release"), "job", "mail", 1) + log("1.000 v acquire", "2.000 w release", "3.000 v release")}, Inconclusive, "own grant"},
		{"a host whose grants are missing", []string{first, log("0.500 w release", "2.500 w release")}, Inconclusive, "own grant"},
		{"a release after a loss", []string{log("0.500 v acquire", "0.600 v lost", "1.000 w acquire", "1.500 v release", "2.000 w release")}, Pass, ""},
		{"a handoff within a millisecond", []string{first, log("2.000 w acquire", "3.000 w release")}, Pass, ""},
		{"a handoff within a whole second", []string{log("1 w acquire", "2 w release"), log("2 w acquire", "3 w release")}, Inconclusive, "too coarse"},
		{"the same, merged the other way", []string{log("2 w acquire", "3 w release"), log("1 w acquire", "2 w release")}, Inconclusive, "too coarse"},
		{"whole seconds that show the order", []string{log("1 w acquire", "2 w release"), log("3 w acquire", "4 w release")}, Pass, ""},
		{"or an overlap", []string{log("1 w acquire", "3 w release"), log("2 w acquire", "4 w release")}, Fail, ""},
		{"whole seconds on one host", []string{log("1.000 w acquire", "2.500 w release"), log("2 w acquire", "4 w release")}, Inconclusive, "resolution"},
		{"holds with no length", []string{log("1.000 v acquire", "1.000 v release", "1.000 w acquire", "1.000 w release")}, Inconclusive, "too coarse"},
		{"an overlap long after a missing end", []string{log("0.100 w acquire"), log("1.000 w acquire", "2.000 w release", "3.000 w acquire", "9.000 w release"), log("7.000 w acquire", "8.000 w release")}, Fail, ""},
		{"empty", []string{""}, Inconclusive, "nothing was granted"},
		{"one host's file is empty", []string{first, "\n"}, Inconclusive, "has no events"},
		{"cut off", []string{first + `{"time":"2026-`}, Inconclusive, "cut off"},
	} {
		r := checkText(t, Options{Skew: 50 * time.Millisecond}, c.hosts...)
		if r.Verdict != c.want || !strings.Contains(strings.Join(r.Doubts, "\n"), c.why) {
			t.Errorf("%s: got %s %q", c.name, r.Verdict, r.Doubts)
		}
	}
	if r := checkText(t, Options{Require: []string{Fencing}}, first); r.Verdict != Inconclusive {
		t.Errorf("a required check with nothing to judge gives %s", r.Verdict)
	}
}

func TestAHistoryThatUsersWroteInFull(t *testing.T) {
	const first, second = "0 0 ask; 1 0 grant;", "2 1 ask; 5 1 grant;"
	for steps, want := range map[string]Verdict{
		first + second:                                               Fail,
		first + second + "6 1 release":                               Fail,
		first + "2 0 lost;" + second + "6 1 release":                 Pass,
		first + "1 0 lost;" + second + "5 1 lost":                    Inconclusive,
		first + "2 0 release; 3 0 ask; 4 0 grant; 4 0 lost; 5 1 ask": Pass,
	} {
		header := history.Header{Format: history.Format, Version: history.Version}
		if r := checkText(t, Options{}, string(encode(header, script(strings.TrimSuffix(steps, ";"))))); r.Verdict != want {
			t.Errorf("%s: got %s %q", steps, r.Verdict, r.Doubts)
		}
	}
}

func TestALateOutcomeOfAReleaseEndsNoLaterHold(t *testing.T) {
	const hold, again = "acquire ok a; release invoke a;", "acquire ok a; release ok a;"
	for _, steps := range []string{
		hold + again,
		hold + "acquire ok b; release ok b;" + again,
		hold + "acquire ok a; acquire ok b; release ok b; release ok a;",
		hold + hold + "release ok a;" + again,
	} {
		var text strings.Builder
		for i, step := range strings.Split(steps+"acquire ok a other; release ok a other; release invoke a", ";") {
			f := append(strings.Fields(step), "first")
			fmt.Fprintf(&text, `{"time":%d,"op":%q,"type":%q,"key":%q,"worker":%q}`+"\n", i, f[0], f[1], f[2], f[3])
		}
		if r := checkText(t, Options{}, text.String()); r.Verdict != Fail {
			t.Errorf("%s: got %s %q", steps, r.Verdict, r.Doubts)
		}
	}
}

func TestARequiredCheckDoesNotPassByBeingSkipped(t *testing.T) {
	header := trialHeader(2)
	header.Trial.Required = []string{Fencing}
	r := checkText(t, Options{}, string(encode(header, script(handoff+"4 - end"))))
	if unjudged, others := r.SplitDoubts(); r.Verdict != Inconclusive || unjudged[Fencing] == "" || len(others) > 0 {
		t.Errorf("got %s, with %q and %q", r.Verdict, unjudged, others)
	}
}

func TestAGateThatCannotBeCheckedNeverPasses(t *testing.T) {
	header := trialHeader(2)
	header.Trial.Gates = []string{Exclusion, "durability"}
	if r := checkText(t, Options{}, string(encode(header, script(handoff+"4 - end")))); r.Verdict != Inconclusive {
		t.Errorf("got %s", r.Verdict)
	}
}

func TestAHistoryWithNoGrantNeverPasses(t *testing.T) {
	for _, text := range []string{"", string(encode(trialHeader(1), script("4 - end"))), edn("0 acquire invoke; 0 acquire fail")} {
		if r := checkText(t, Options{Allow: allChecks}, text); r.Verdict != Inconclusive {
			t.Errorf("%q gives %s", text, r.Verdict)
		}
	}
}

func TestACutOffTrialNeverPasses(t *testing.T) {
	legal := encode(trialHeader(2), script(handoff+"4 - end"))
	for size := range len(legal) - 1 {
		if r := checkText(t, Options{}, string(legal[:size])); r.Verdict != Inconclusive {
			t.Fatalf("cut at %d of %d bytes: %s", size, len(legal), r.Verdict)
		}
	}
	illegal := encode(trialHeader(2), script("0 0 grant; 1 1 grant; 2 0 release; 3 1 release"))
	if r := checkText(t, Options{}, string(illegal[:len(illegal)-9])); r.Verdict != Fail {
		t.Errorf("a violation before the cut gives %s", r.Verdict)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	text := log(`1.000 <img/src=x>\u001b[2J acquire`, "1.500 v acquire", `2.000 <img/src=x>\u001b[2J release`, "3.000 v release")
	r := checkText(t, Options{}, strings.ReplaceAll(text, "job", `</script><img>\n`+strings.Repeat("k", 500_000)))
	w := r.Checks[Exclusion].Witnesses[0]
	if shown := w.Summary + strings.Join(w.Lines, ""); strings.ContainsAny(shown, "\x1b\n") || len(shown) > 1000 {
		t.Errorf("the witness is %.2000q", shown)
	}
	// The page is given JSON, in which < is \u003c, and it shows a state as HTML.
	page := string(r.Visualization)
	if strings.Contains(page, "<img") || !strings.Contains(page, `held by worker \u0026#34;\u0026lt;img`) || len(page) > 1e6 {
		t.Errorf("the page of %d bytes does not escape the names", len(page))
	}
}

func TestObserverAndCancellation(t *testing.T) {
	events := script(handoff + "4 - end")
	paths := []string{save(t, "history.jsonl", encode(trialHeader(2), events))}
	workers, seen := 0, 0
	_, err := CheckFiles(t.Context(), paths, Options{}, func(tracker *track.Tracker) {
		workers = tracker.Trial.Workers
		tracker.Watch(track.Watcher{Granted: func(track.Grant) { seen++ }})
	})
	if err != nil || workers != 2 || seen != 2 {
		t.Errorf("saw %d workers and %d grants: %v", workers, seen, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := CheckFiles(ctx, paths, Options{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnOutcomeNeedsItsInvokeInACompleteHistory(t *testing.T) {
	for _, header := range []history.Header{{}, trialHeader(2)} {
		for steps, line := range map[string]string{"0 0 busy": ":2: acquire fail", "0 0 ask; 0 0/b timeout": ":3: acquire info", "0 0 grant; 0 0 released": ":4: release ok"} {
			_, err := CheckFiles(t.Context(), []string{save(t, "h", encode(header, script(steps)))}, Options{}, nil)
			if err == nil || !strings.Contains(err.Error(), line) || !strings.Contains(err.Error(), "has no invoke") {
				t.Errorf("%s: got %v", steps, err)
			}
		}
	}
}

func TestALogsBannerIsNotJepsens(t *testing.T) {
	for _, banner := range []string{"[main] INFO starting", "# started", "(c) 2026", "; v2"} {
		if r := checkText(t, Options{}, banner+"\nready\n"+log("1.000 w acquire", "2.000 w release")); r.Verdict != Pass || r.OtherLines != 2 {
			t.Errorf("%s: got %s with %d other lines", banner, r.Verdict, r.OtherLines)
		}
	}
}
