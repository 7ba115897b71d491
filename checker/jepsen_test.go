package checker

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"lockbench/history"
	"lockbench/history/jepsen"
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

func randomJepsen(random *rand.Rand) *jepsen.History {
	h := &jepsen.History{Processes: make([]int64, 4)}
	under, held := make([]history.Op, len(h.Processes)), false
	for range 4 + random.IntN(24) {
		e := history.Event{Worker: random.IntN(len(under)), Type: history.Invoke}
		if e.Op = under[e.Worker]; e.Op == 0 {
			e.Op = history.Acquire + history.Op(random.IntN(2))
			under[e.Worker] = e.Op
		} else {
			switch dice := random.IntN(20); {
			case dice < 2:
				e.Type = history.Info
			case dice < 12 || held == (e.Op == history.Release):
				e.Type, held = history.OK, e.Op == history.Acquire
			default:
				e.Type = history.Fail
			}
			under[e.Worker] = 0
		}
		h.Events = append(h.Events, e)
	}
	return h
}

// everyOrder follows all the orders of a history at once, event by event, and
// returns the position at which none is left, or -1.
func everyOrder(events []history.Event) int {
	type world struct {
		held bool
		done uint32
	}
	all, worlds := calls(events), map[world]bool{{}: true}
	for completing := range events {
		for grown := true; grown; {
			grown = false
			for w := range worlds {
				for i, c := range all {
					next := world{!w.held, w.done | 1<<i}
					if c.invoked <= completing && next.done != w.done && w.held == (c.op == history.Release) && !worlds[next] {
						worlds[next], grown = true, true
					}
				}
			}
		}
		for w := range worlds {
			for i, c := range all {
				if c.completed == completing && w.done&(1<<i) == 0 {
					delete(worlds, w)
				}
			}
		}
		if len(worlds) == 0 {
			return completing
		}
	}
	return -1
}

func TestImpasseAgreesWithEveryOrder(t *testing.T) {
	legal, total := 0, cases()/2
	for seed := range total {
		h := randomJepsen(rand.New(rand.NewPCG(uint64(seed), 2)))
		got := -1
		if order, impasse := linearize(calls(h.Events)); impasse == nil {
			legal++
		} else if got = impasse.completed; seed%20 == 0 && (len(explainImpasse(h, got).Lines) > 9 || drawImpasse(h, order, *impasse) == nil) {
			t.Fatalf("seed %d: the witness is too long, or is not drawn", seed)
		}
		if want := everyOrder(h.Events); got != want {
			t.Fatalf("seed %d: want %d, got %d", seed, want, got)
		}
	}
	if legal < total/4 || legal > 3*total/4 {
		t.Errorf("%d of %d cases are legal, and both verdicts must be common", legal, total)
	}
}
