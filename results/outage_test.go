package results

import (
	"strings"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/history"
)

// tried is a trial with a confirmed fault for each outage, in seconds. After one of 0, no grant came.
func tried(outages ...int64) (Trial, []Try) {
	t := Trial{Recipe: "zk", Report: checker.Report{Verdict: checker.Pass}}
	var tries []Try
	for i, seconds := range outages {
		f := Fault{FaultDetail: history.FaultDetail{ID: i + 1}, Confirmed: true}
		if seconds > 0 {
			f.OutageNS = new(seconds * 1e9)
		}
		t.Faults, tries = append(t.Faults, f), append(tries, Try{Fault: f.ID})
	}
	return t, tries
}

func TestAnOutageIsJudgedByItsWholeTries(t *testing.T) {
	for name, c := range map[string]struct {
		outages []int64
		edit    func(*Trial, []Try) []Try
		allowed time.Duration
		verdict checker.Verdict
		cells   string
	}{
		"no threshold": {outages: []int64{1, 5, 2}, verdict: checker.Pass, cells: "2.00s 5.00s"},
		"within it":    {outages: []int64{1, 5, 2}, allowed: 5 * time.Second, verdict: checker.Pass, cells: "2.00s 5.00s"},
		"one beyond":   {outages: []int64{1, 5, 2}, allowed: 4 * time.Second, verdict: checker.Fail, cells: "2.00s 5.00s"},
		"never":        {outages: []int64{1, 0}, verdict: checker.Fail, cells: "- never recovers"},
		"until healed": {
			outages: []int64{1, 12, 2}, allowed: time.Minute, verdict: checker.Fail, cells: "2.00s until healed",
			edit: func(_ *Trial, tries []Try) []Try { tries[1].UntilHealed = true; return tries },
		},
		"the last was interrupted": {
			outages: []int64{3, 0}, verdict: checker.Pass, cells: "3.00s 3.00s",
			edit: func(_ *Trial, tries []Try) []Try { return tries[:1] },
		},
		"not confirmed": {
			outages: []int64{1}, allowed: time.Minute, verdict: checker.Inconclusive, cells: "- -",
			edit: func(t *Trial, tries []Try) []Try { t.Faults[0].Confirmed = false; return tries },
		},
	} {
		trial, tries := tried(c.outages...)
		if c.edit != nil {
			tries = c.edit(&trial, tries)
		}
		trial.JudgeOutage("kill:leader", tries, c.allowed)
		if median, worst := trial.OutageCells(); trial.Verdict != c.verdict || median+" "+worst != c.cells {
			t.Errorf("%s: %s with %s and %s", name, trial.Verdict, median, worst)
		}
		if trial.Outage.Never && trial.OutageNS != nil {
			t.Errorf("%s: a lock that never recovers has the outage %+v", name, trial.OutageNS)
		}
	}
}

func TestAPassOwnsUpToALockThatStaysDown(t *testing.T) {
	s := &Summary{}
	for _, lock := range []string{"zk", "redis"} {
		trial, tries := tried(12)
		trial.Recipe, tries[0].UntilHealed = lock, lock == "redis"
		trial.JudgeOutage("kill:leader", tries, 0)
		s.Add(trial)
	}
	if got := s.Sentence(); !strings.Contains(got, "But redis stayed down") {
		t.Error(got)
	}
}

func TestASecondGapInOneTryIsTold(t *testing.T) {
	var log faultLog
	log.inForce = []*loggedFault{{Fault: &Fault{FaultDetail: history.FaultDetail{ID: 1}, Confirmed: true}}}
	for _, ms := range []int64{10, 2010, 2020, 5020} {
		log.granted(ms * 1e6)
	}
	f := log.inForce[0]
	f.OutageNS = &f.gap
	trial := Trial{Faults: []Fault{*f.Fault}}
	trial.JudgeOutage("kill:leader", []Try{{Fault: 1}}, 0)
	if got := trial.outageRemark(); trial.OutageNS.Max != 3e9 || !strings.Contains(got, "5.00s in all") {
		t.Errorf("%+v and %q", trial.OutageNS, got)
	}
}
