package nemesis

import (
	"slices"
	"strings"
	"testing"
)

func independent(s *Setting) { s.Topology.Independent = true }

func TestEachOutageHasAScriptWithThatFaultAlone(t *testing.T) {
	all := Request{all: true}
	for _, s := range []Setting{setting(1), setting(3), setting(3, independent)} {
		specs, err := all.Outages(s)
		if err != nil || len(specs) == 0 {
			t.Fatal(specs, err)
		}
		for _, spec := range specs {
			onset := pattern{steps: s.onset(spec)}.script(0, true)
			if err := (Request{named: []Spec{spec}}).Permits(onset); err != nil || s.Allows(onset) != nil || len(KindsOf(onset)) != 1 {
				t.Errorf("%s: %v: %v, %v", spec, onset.Lines(), err, s.Allows(onset))
			}
		}
	}
}

func TestTheUsualOutagesFitTheServers(t *testing.T) {
	for _, c := range []struct {
		names   string
		setting Setting
		want    string
		leftOut int
	}{
		{"all", setting(3), "kill:leader partition:leader kill-client:holder", 0},
		{"all", setting(3, independent), "kill:minority partition:minority kill-client:holder", 0},
		{"all", setting(1), "kill:leader kill-client:holder", 1},
		{"all", setting(3, func(s *Setting) { s.OwnServers = false }), "kill-client:holder", 2},
		{"all,-kill", setting(3), "partition:leader kill-client:holder", 0},
		{"kill,cancel,pause,pause:follower", setting(3), "kill:leader pause:follower", 0},
	} {
		request, _ := Parse(strings.Split(c.names, ","))
		specs, leftOut := request.UsualOutages(c.setting)
		if !slices.Equal(specNames(specs), strings.Fields(c.want)) || len(leftOut) != c.leftOut {
			t.Errorf("%s: got %v without %q, want %s", c.names, specs, leftOut, c.want)
		}
	}
}
