package checker

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"lockbench/history"
)

func playHeader() history.Header {
	header := trialHeader(2)
	header.Trial.Script = []string{"a acquire", "a drop request 3", "b acquire"}
	header.Trial.Clients, header.Trial.Contends = []string{"a", "b", "bystander"}, true
	return header
}

func TestAPassNeedsEveryStep(t *testing.T) {
	const contest = "10 0 grant; 11 1 ask; 50 0 release; 51 1 grant; 52 1 release; 53 - end"
	const all = "1 - step 1; 2 - step 2; 3 - step 3; 4 - step 4;"
	for steps, want := range map[string][]string{
		all: nil,
		all + "5 - missed 2": {
			"step 2 (a drop request 3) could not happen: no such message",
		},
		all + "5 - missed 4":                  {"the ending could not happen: no such message"},
		all + "5 - missed 9":                  {"the ending could not happen: no such message"},
		"1 - step 1; 2 - step 2; 3 - step 3;": {"the ending never began"},
		"1 - step 1; 3 - step 3; 4 - step 4;": {"step 2 (a drop request 3) never began"},
		"1 - step 1; 2 - missed 1": {
			"step 1 (a acquire) could not happen: no such message",
			"step 2 (a drop request 3) never began, nor did any after it",
		},
		"": {"step 1 (a acquire) never began, nor did any after it"},
	} {
		r := judge(t, playHeader(), Options{}, script(steps+";"+contest))
		if !slices.Equal(r.Doubts, want) || (r.Verdict == Pass) != (want == nil) {
			t.Errorf("%s: %s, with the doubts %q", steps, r.Verdict, r.Doubts)
		}
	}
}

func TestAWitnessNamesAScriptsClients(t *testing.T) {
	events := script("1 - step 1; 2 0 grant; 3 - fault blackhole; 4 1 grant; 5 0 release; 6 1 release; 7 - end")
	for _, e := range events {
		if e.Op == history.Fault {
			e.Detail.Fault.Target = "worker 0"
		}
	}
	live := judge(t, playHeader(), Options{}, events)
	w := live.Checks[Exclusion].Witnesses[0]
	text := w.Summary + "\n" + strings.Join(w.Lines, "\n")
	if strings.Contains(text, "worker") || !strings.HasPrefix(text, "b was granted") ||
		!strings.Contains(text, "blackhole on a,") || w.Spans[0].Worker != "a" {
		t.Errorf("%s\n%+v", text, w.Spans)
	}

	path := t.TempDir() + "/play.jsonl.zst"
	must(0, history.Save(path, playHeader(), events))
	if saved := must(CheckFiles(t.Context(), []string{path}, Options{}, nil)); !reflect.DeepEqual(saved, live) {
		t.Errorf("live:\n%+v\nsaved:\n%+v", live, saved)
	}
}

func TestOnlyFaultsOnServersExcuseALoss(t *testing.T) {
	var scenarios []trafficScenario
	for want, faults := range map[Verdict]string{
		Pass: "pause:leader kill:follower clock:server delay:servers flush-scripts compact wrap-sequence",
		Fail: "blackhole clock:client long-hold delay:links kill-client pause-client",
	} {
		for fault := range strings.FieldsSeq(faults) {
			steps := "5000 0 grant; 5100 - fault " + fault + "; 6000 0 lost; 8000 - heal " + fault + "; 9000 - end"
			scenarios = append(scenarios, trafficScenario{fault, steps, nil, want})
		}
	}
	runLinked(t, NeedlessLoss, scenarios)
}

func TestAJepsenReportNamesItsModel(t *testing.T) {
	const calls = `{:process 0 :type :invoke :f :acquire} {:process 0 :type :ok :f :acquire}`
	if r := checkText(t, Options{Model: "semaphore:2"}, calls); r.Model != "semaphore:2" {
		t.Errorf("the model is %q", r.Model)
	}
}
