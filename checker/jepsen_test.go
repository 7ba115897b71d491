package checker

import (
	"fmt"
	"strings"
	"testing"
)

// edn writes Jepsen's history from steps such as "0 acquire ok".
func edn(steps string) string {
	var entries []string
	for i, step := range strings.Split(steps, ";") {
		f := strings.Fields(step)
		entries = append(entries, fmt.Sprintf("{:type :%s, :f :%s, :process %s, :time %d}", f[2], f[1], f[0], i))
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
