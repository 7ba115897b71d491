package results

import (
	"strings"
	"testing"

	"lockbench/history"
	"lockbench/history/track"
)

func (s *script) measureAs(rules track.Rules) (t Trial) {
	m := newMeter(track.New(history.Header{Trial: &history.Trial{}}, rules))
	m.Feed(s.sorted())
	m.Finish(false)
	m.finish(&t)
	return t
}

func TestReadersAndWritersWaitApart(t *testing.T) {
	var s script
	s.cycle(0, 1, 301, 302)
	for at := int64(10); at < 300; at += 10 {
		s.cycle(1, at, at+2, at+5)
	}
	for i := range s {
		if s[i].Worker == 1 {
			s[i].Mode = history.Read
		}
	}
	trial := s.measureAs(track.Rules{Nests: true, HasModes: true})
	near(t, "the readers' wait", trial.ReadWrite.ReadNS.Max, 2)
	near(t, "the writer's wait", trial.ReadWrite.WriteNS.P50, 300)
	trial.Workers = 2
	if notes := modelNotes(&trial); len(notes) != 1 || !strings.Contains(notes[0], "starved: 29 later reads") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestPermitsInUse(t *testing.T) {
	var s script
	s.cycle(0, 0, 5, 200)
	s.window(10, 110)
	s.cycle(1, 20, 30, 80)
	if got := *s.measureAs(track.Rules{Nests: true, Permits: 3}).Permits; got != (Permits{Mean: 1.5, Most: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestToEnterAgainIsNoAcquisition(t *testing.T) {
	var s script
	s.cycle(0, 0, 10, 50)
	s.cycle(0, 20, 21, 30)
	trial := s.measureAs(track.Rules{Nests: true})
	if trial.Acquisitions != 1 || trial.AcquireNS.Count != 1 || trial.ReleaseNS.Count != 1 {
		t.Errorf("got %+v", trial.Figures)
	}
}

func TestOnlyTheWindowCountsAsTimeWithNoLeader(t *testing.T) {
	var s script
	s.cycle(0, 0, 1, 2)
	s.cycle(0, 40, 50, 60)
	s.window(100, 200)
	s.cycle(1, 105, 110, 180)
	s.cycle(0, 290, 300, 310)
	near(t, "the time with no leader", *s.measureAs(track.Rules{Elects: true}).LeaderlessNS, 30)
}
