package nemesis

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"lockbench/cluster"
)

func setting(nodes int, edit ...func(*Setting)) Setting {
	s := Setting{
		Topology:   cluster.Topology{Nodes: cluster.Numbered("n", nodes, "client"), Failover: time.Second},
		OwnServers: true, Workers: 8, Lease: 2 * time.Second,
	}
	for _, e := range edit {
		e(&s)
	}
	return s
}

func plan(names string, s Setting, seed int64) (*Plan, error) {
	request, err := Parse(strings.Split(names, ","))
	if err != nil {
		return nil, err
	}
	return request.Plan(s, seed)
}

func firstPatterns(t *testing.T, names string, s Setting, seed int64, n int) (patterns []pattern) {
	t.Helper()
	p, err := plan(names, s, seed)
	if err != nil {
		t.Fatal(err)
	}
	for _, next := range p.series() {
		if patterns = append(patterns, next); len(patterns) == n {
			break
		}
	}
	return patterns
}

func TestFaultsThatCannotApplyAreRefusedWithTheReason(t *testing.T) {
	for _, c := range []struct {
		names   string
		setting Setting
		want    string
	}{
		{"explode", setting(3), `unknown fault "explode"`},
		{"pause:holder", setting(3), "no target"},
		{"-kill", setting(3), "all,-kill"},
		{"kill,-kill", setting(3), "both asked for and left out"},
		{"partition", setting(1), "only one node"},
		{"pause:follower", setting(1), "only one node"},
		{"pause", setting(0), "no server"},
		{"kill", setting(3, func(s *Setting) { s.OwnServers = false }), "--connect"},
		{"pause-client", setting(3, func(s *Setting) { s.NoSignals = errors.New("no signals") }), "signals"},
		{"cut-client", setting(3, func(s *Setting) { s.Workers = 1 }), "2 workers"},
		{"partition:leader", setting(3, func(s *Setting) { s.Topology.Independent = true }), "no leader"},
	} {
		if _, err := plan(c.names, c.setting, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.names, err, c.want)
		}
	}
}

func TestAllIsWhatAppliesAndSaysWhatDoesNot(t *testing.T) {
	p, err := plan("ALL, -kill", setting(1), 1)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"partition", "kill"}; !slices.Equal(p.Untried(), want) || len(p.Asked()) != 10 {
		t.Errorf("asked %v, untried %v", p.Asked(), p.Untried())
	}
}

func TestTheSeedFixesThePlan(t *testing.T) {
	one := firstPatterns(t, "all", setting(3), 1, 200)
	if !reflect.DeepEqual(one, firstPatterns(t, "all", setting(3), 1, 200)) {
		t.Error("one seed gave two plans")
	}
	if reflect.DeepEqual(one, firstPatterns(t, "all", setting(3), 2, 200)) {
		t.Error("two seeds gave one plan")
	}
}

func TestPlansUseEveryShapeAskedForAndNoOther(t *testing.T) {
	for seed := range int64(20) {
		for _, names := range []string{"all", "partition:leader", "pause,partition,cut-client", "all,-cut-client:waiter"} {
			p, _ := plan(names, setting(3), seed)
			var used []Spec
			for _, s := range firstPatterns(t, names, setting(3), seed, 100) {
				used = append(used, s.specs...)
				if len(s.specs) == 2 && s.specs[1].hitsServers() {
					t.Errorf("%s: %v overlaps a fault with one on servers", names, s.specs)
				}
			}
			for _, spec := range slices.Concat(used, p.shaped) {
				if !slices.Contains(used, spec) || !slices.Contains(p.shaped, spec) {
					t.Errorf("%s, seed %d: %v is only one of asked for and used", names, seed, spec)
				}
			}
		}
	}
}

func TestEveryPatternIsAValidScriptThatShowsItsFaults(t *testing.T) {
	sentinel := func(s *Setting) { s.Topology.Nodes = append(s.Topology.Nodes, cluster.Node{Name: "s1", Beside: "n1"}) }
	independent := func(s *Setting) { s.Topology.Independent = true }
	for _, s := range []Setting{setting(0), setting(1), setting(3), setting(3, sentinel), setting(3, independent)} {
		var specs []Spec
		for _, d := range Kinds() {
			specs = append(specs, d.specs()...)
		}
		s.Service = offersAll{}
		specs = slices.DeleteFunc(specs, func(spec Spec) bool { return s.refusal(spec) != nil })
		for _, next := range s.patterns(specs) {
			played := next.script(1, true)
			if err := errors.Join(s.Allows(played), Request{named: next.specs}.Permits(played)); err != nil {
				t.Errorf("%s: %v", next.steps, err)
			}
			specs = without(specs, next.specs[:1])
		}
		if len(specs) > 0 {
			t.Errorf("no pattern shows %v", specs)
		}
	}
}

// offersAll has the faults of every service.
type offersAll struct {
	cluster.Service
	cluster.Saboteur
}

func (offersAll) Faults() []string {
	return []string{string(FlushScripts), string(Compact), string(WrapSequence)}
}

func TestWhatBreaksEveryLockComesOnlyByName(t *testing.T) {
	s := setting(3, func(s *Setting) { s.Service = offersAll{} })
	for names, want := range map[string]bool{"all": false, "clock": false, "all,clock:server,wrap-sequence": true} {
		p, err := plan(names, s, 1)
		if err != nil {
			t.Fatal(err)
		}
		for _, fault := range []string{"clock:server", "wrap-sequence"} {
			if slices.Contains(p.Planned(), fault) != want {
				t.Errorf("%s plans %v", names, p.Planned())
			}
		}
	}
}

func TestAClockThatCannotBeSteppedIsNotCounted(t *testing.T) {
	s := setting(3, func(s *Setting) { s.NoClocks = errors.New("no vDSO") })
	if p, _ := plan("all", s, 1); slices.Contains(p.Asked(), "clock") || !slices.Contains(p.Untried(), "clock") {
		t.Errorf("asked %v, untried %v", p.Asked(), p.Untried())
	}
	if _, err := plan("clock", s, 1); err == nil || !strings.Contains(err.Error(), "no vDSO") {
		t.Errorf("got %v", err)
	}
}
