package checker

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"lockbench/history"
)

var moreSeeds = flag.Int("seeds", 1, "try this many times as many random histories")

func verdictOn(header history.Header, options Options, events []history.Event) Report {
	c := must(New(header, options))
	c.Feed(events)
	return c.Finish()
}

// verdict ends a simulation and judges its history.
func (s *simulation) verdict() Report {
	header := s.finish()
	return verdictOn(header, Options{}, s.events)
}

// excerpt is the history of one key up to a time, from a few leases before.
func (s *simulation) excerpt(key string, to int64) []byte {
	return encode(history.Header{}, slices.DeleteFunc(slices.Clone(s.events), func(e history.Event) bool {
		return e.Time < to-6*simLease || e.Time > to+simLease || e.Op == history.Tick || e.Key != key && e.Key != ""
	}))
}

// failures are the checks that gate and have failed.
func failures(r Report) []string {
	return slices.DeleteFunc(slices.Clone(allChecks), func(check string) bool {
		return !r.Checks[check].Gates || r.Checks[check].Verdict != Fail
	})
}

func TestACorrectLockNeverFails(t *testing.T) {
	for _, model := range simModels {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			seeds, passes, excused := 120**moreSeeds, 0, 0
			for seed := range seeds {
				s := newSimulation(model, seed)
				s.someTroubles()
				s.playUntil(15 * simLease)
				r := s.verdict()
				for _, check := range failures(r) {
					w := r.Checks[check].Witnesses[0]
					t.Errorf("seed %d fails %s: %s\n%s\n%s", seed, check, w.Summary, strings.Join(w.Lines, "\n"), s.excerpt(w.Key, w.EndNS))
				}
				if r.Verdict == Pass {
					passes, excused = passes+1, excused+min(r.StalledHolders, 1)
				}
			}
			t.Logf("%d of %d pass, %d of them with a frozen holder's overlap", passes, seeds, excused)
			if passes < seeds*2/3 || excused < seeds/20 {
				t.Error("too few")
			}
		})
	}
}

// simSetting is what goes on around a planted violation.
type simSetting struct {
	name string
	// troubles cannot explain the violation, so it must fail.
	troubles []simTrouble
	// stormy lets anything happen, which may turn the violation into a doubt.
	stormy bool
}

var simSettings = []simSetting{
	{name: "calm"},
	{name: "freezes", troubles: []simTrouble{(*simulation).freeze}},
	{name: "stalls", troubles: []simTrouble{(*simulation).stallBriefly}},
	{name: "crashes", troubles: []simTrouble{(*simulation).crash}},
	{name: "storm", stormy: true},
}

func TestAPlantedViolationNeverPasses(t *testing.T) {
	for _, plant := range simPlants {
		for _, model := range plant.models {
			for _, setting := range simSettings {
				t.Run(fmt.Sprint(plant.name, "/", model, "/", setting.name), func(t *testing.T) {
					t.Parallel()
					seeds, planted := 6**moreSeeds, 0
					if setting.stormy {
						seeds *= 3
					}
					for seed := range seeds {
						if tryPlant(t, plant, model, setting, seed) {
							planted++
						}
					}
					if planted < seeds/2 {
						t.Errorf("only %d of %d histories had room for it", planted, seeds)
					}
				})
			}
		}
	}
}

func tryPlant(t *testing.T, plant simPlant, model string, setting simSetting, seed int) (planted bool) {
	s := newSimulation(model, seed)
	s.someTroubles()
	if s.playUntil(3 * simLease); !setting.stormy {
		s.finish()
		s.events, s.troubles, s.rarity = s.events[:len(s.events)-1], setting.troubles, 8
		s.playUntil(s.now + simBound)
	}
	k := plant.plant(s, setting)
	if k == nil {
		return false
	}
	at := s.now
	r := s.verdict()
	got, others := r.Checks[plant.check].Verdict, slices.DeleteFunc(failures(r), func(check string) bool {
		return check == plant.check || check == plant.drags
	})
	if doubted := setting.stormy && got == Inconclusive; r.Verdict == Pass || got != Fail && !doubted || len(others) > 0 {
		t.Errorf("seed %d, planted by %s: %s, %s is %s, other failures %v, doubts %q\n%s",
			seed, clock(at, 3), r.Verdict, plant.check, got, others, r.Doubts, s.excerpt(k.name, at))
	}
	return true
}
