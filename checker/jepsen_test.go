package checker

import (
	"fmt"
	"strings"
	"testing"
)

// edn writes Jepsen's history from steps such as "0 acquire ok", each followed by what its value holds.
func edn(steps string) string {
	var entries []string
	for i, step := range strings.Split(steps, ";") {
		f := strings.Fields(step)
		entries = append(entries, fmt.Sprintf("{:type :%s, :f :%s, :process %s, :time %d, :value {%s}}",
			f[2], f[1], f[0], i, strings.Join(f[3:], " ")))
	}
	return "[" + strings.Join(entries, "\n") + "]"
}

func TestJepsensRules(t *testing.T) {
	const held, next = "0 acquire invoke; 0 acquire ok;", "1 acquire invoke; 1 acquire ok"
	long := strings.Repeat(held+"0 release invoke; 0 release ok;", 500) + held
	for _, c := range []struct{ name, steps, impasse string }{
		{"anyone may release", held + "2 release invoke; 2 release ok;" + next, ""},
		{"an unknown release may take effect", held + "0 release invoke; 0 release info;" + next, ""},
		{"an unknown acquire need not", held + "2 acquire invoke; 2 acquire info", ""},
		{"a failed release has none", held + "0 release invoke;" + next + "; 0 release fail", "index 4 (line 5)"},
		{"a release needs it held", "0 release invoke; :nemesis start info; 0 release ok", "index 2 (line 3)"},
		{"unknown calls by the thousand", strings.Repeat(held+"0 release invoke; 0 release info; 2 acquire invoke; 2 acquire info;", 5000) + next, ""},
		{"late in a long history", long + strings.Repeat("0 release invoke; 0 release ok;"+held, 100) + next, "index 2403 "},
	} {
		r := checkText(t, Options{}, edn(c.steps))
		switch result := r.Checks[Exclusion]; {
		case c.impasse == "" && r.Verdict == Pass:
		case c.impasse == "" || r.Verdict != Fail || !strings.Contains(result.Witnesses[0].Summary, c.impasse):
			t.Errorf("%s: %+v", c.name, result)
		case len(r.Visualization) == 0 || len(r.Visualization) > 1e6:
			t.Errorf("%s: the visualization has %d bytes", c.name, len(r.Visualization))
		}
	}
	for _, text := range []string{"[]", strings.TrimSuffix(edn(held+"0 release invoke"), "}]")} {
		if r := checkText(t, Options{}, text); r.Verdict != Inconclusive {
			t.Errorf("%s gives %s", text, r.Verdict)
		}
	}
}

// hazelcast writes calls that do not overlap, such as "0 acquire n1 7": a process, what
// it calls, and either a client with a fence, or fail or info.
func hazelcast(calls string) string {
	var steps []string
	for call := range strings.SplitSeq(calls, ";") {
		f := append(strings.Fields(call), "0")
		outcome := fmt.Sprintf(`ok :client "%s" :fence %s`, f[2], f[3])
		if f[2] == "fail" || f[2] == "info" {
			outcome = f[2]
		}
		steps = append(steps, f[0]+" "+f[1]+" invoke", f[0]+" "+f[1]+" "+outcome)
	}
	return edn(strings.Join(steps, ";"))
}

func TestJepsensOwnersAndFences(t *testing.T) {
	const turn = "0 acquire a 5; 0 release a;"
	for _, c := range []struct {
		model, calls       string
		exclusion, fencing Verdict
		says               string
	}{
		{"", turn + "1 acquire b 6", Pass, Pass, ""},
		{"", "0 acquire a; 1 release a; 2 acquire b", Pass, Skipped, "no grant has a fence"},
		{"", "0 acquire a; 1 release b", Fail, Skipped, "index 3 (line 4): the lock was held by client a"},
		{"", "0 acquire a 5; 0 release fail; 1 acquire b 6", Fail, Inconclusive, "release fail (index 3"},
		{"", turn + "1 acquire b 5", Pass, Fail, "index 5 (line 6): its fence is 5, after 5"},
		{"", turn + "1 acquire b", Pass, Fail, "it has no fence, after 5"},
		{"", turn + "1 acquire b 3; 0 acquire a 9", Fail, Fail, "its fence is 3, after 5"},
		{"", "0 acquire a 5; 0 acquire a 5", Fail, Inconclusive, "held by client a"},
		{"", "0 acquire a 5; 0 release info; 1 acquire b 6", Pass, Pass, ""},
		{"", "1 acquire b; 1 release b; 0 acquire a; 1 release info; 2 acquire c", Fail, Skipped, "index 9"},
		{"", "0 acquire a; 1 release info; 2 acquire c", Inconclusive, Skipped, "does not name its client"},
		{"", "0 acquire a; 0 acquire info; 2 release info; 1 acquire b", Pass, Skipped, ""},
		{"reentrant", "0 acquire a 5;" + turn + "0 release a; 1 acquire b 6", Pass, Pass, ""},
		{"reentrant", "0 acquire a 5; 0 acquire a 5; 1 acquire b 6", Fail, Inconclusive, "held 2 times by client a"},
		{"reentrant", "0 acquire a 5; 0 acquire a 6", Pass, Fail, "its fence is 6, while the lock was held"},
		{"reentrant", turn + "0 acquire info; 2 acquire a 6; 2 release a; 2 release a", Pass, Pass, ""},
		{"reentrant", "0 acquire a 5; 0 acquire info; 2 release a; 2 acquire a 5", Pass, Pass, ""},
		{"reentrant", turn + "0 acquire info; 2 acquire a 5", Pass, Fail, "its fence is 5, after 5"},
		{"semaphore:2", "0 acquire a 5; 1 acquire b 3; 0 release a; 2 acquire c", Pass, Skipped, "needs no fences"},
		{"semaphore:2", "0 acquire a; 1 acquire b; 2 acquire c", Fail, Skipped, "held by client a, client b"},
		{"semaphore:2", turn + "1 acquire b; 0 acquire info", Inconclusive, Skipped, "at most 1 of the 2 permits"},
	} {
		r := checkText(t, Options{Model: c.model}, hazelcast(c.calls))
		exclusion, fencing := r.Checks[Exclusion], r.Checks[Fencing]
		if exclusion.Verdict != c.exclusion || fencing.Verdict != c.fencing || len(r.Checks) != len(allChecks) ||
			!strings.Contains(fmt.Sprint(exclusion, fencing), c.says) || (r.Verdict == Fail) != (r.Visualization != nil) {
			t.Errorf("%s %s: %s\n%+v\n%+v", c.model, c.calls, r.Verdict, exclusion, fencing)
		}
	}
}

func TestJepsensProcessesOwnAReentrantLockWithNoClients(t *testing.T) {
	const twice = "0 acquire invoke; 0 acquire ok; 0 acquire invoke; 0 acquire ok"
	for steps, want := range map[string]Verdict{twice: Pass, twice + "; 1 acquire invoke; 1 acquire ok": Fail} {
		if r := checkText(t, Options{Model: "reentrant"}, edn(steps)); r.Verdict != want {
			t.Errorf("%s gives %s", steps, r.Verdict)
		}
	}
}

func TestModelsThatJepsenCannotExpress(t *testing.T) {
	path := save(t, "h.edn", []byte(hazelcast("0 acquire a")))
	for _, name := range []string{"rw", "election"} {
		_, err := CheckFiles(t.Context(), []string{path}, Options{Model: name}, nil)
		if err == nil || !strings.Contains(err.Error(), "h.edn: the model "+name+" needs to know") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestJepsensWitnessNamesFaults(t *testing.T) {
	const twice = "0 acquire invoke; 0 acquire ok; 1 acquire invoke; 1 acquire ok"
	for nemesis, want := range map[string]string{
		"":                    "no fault was in force",
		":nemesis kill info;": "fault in force: kill, from",
		":nemesis kill info; :nemesis start info;": "last fault: kill, from",
	} {
		lines := checkText(t, Options{}, edn(nemesis+twice)).Checks[Exclusion].Witnesses[0].Lines
		if !strings.HasPrefix(lines[len(lines)-1], want) {
			t.Errorf("want %q, got %q", want, lines)
		}
	}
}

func TestJepsensClientsStayText(t *testing.T) {
	r := checkText(t, Options{}, hazelcast("0 acquire </script><img>\x1b; 1 acquire b"))
	witness := fmt.Sprint(r.Checks[Exclusion].Witnesses)
	if !strings.Contains(witness, "<img>") || strings.Contains(witness, "\x1b") {
		t.Errorf("the witness is %q", witness)
	}
	if page := string(r.Visualization); strings.Contains(page, "<img>") || !strings.Contains(page, "lt;img") {
		t.Error("the drawing does not escape the client's name")
	}
}
