package lanes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/script"
)

// retrials are the further plays that a suspect gets, among few lanes: one, and if
// that shows nothing, enough for a race.
var retrials = []int{1, 19}

// suspects holds back the failures that came among many lanes, which can disturb
// each other by load or through a library's global state.
type suspects struct {
	scripts []script.Script
	each    func(int, Play)
	held    []suspect
	// shown has what has failed among few lanes.
	shown map[failure]bool
}

type suspect struct {
	index int
	play  Play
}

// failure is a check that a script has failed.
type failure struct{ script, check string }

func newSuspects(scripts []script.Script, each func(int, Play)) *suspects {
	return &suspects{scripts: scripts, each: each, shown: map[failure]bool{}}
}

func failuresOf(p Play) (failures []failure) {
	for check, result := range p.Report.Checks {
		if result.Verdict == checker.Fail {
			failures = append(failures, failure{strings.Join(p.Header.Trial.Script, "\n"), check})
		}
	}
	return failures
}

func (s *suspects) note(p Play) {
	for _, f := range failuresOf(p) {
		s.shown[f] = true
	}
}

func (s *suspects) unshown(p Play) []failure {
	return slices.DeleteFunc(failuresOf(p), func(f failure) bool { return s.shown[f] })
}

func (s *suspects) sift(i int, p Play) {
	if !p.crowded {
		s.note(p)
	}
	if len(s.unshown(p)) > 0 {
		s.held = append(s.held, suspect{i, p})
	} else {
		s.each(i, p)
	}
}

// confirm plays the suspects' scripts again. Checks that do not gate get one try, as
// far as one round of lanes has room.
func (s *suspects) confirm(ctx context.Context, l *Lanes) error {
	for round, times := range retrials {
		var again []script.Script
		queued := map[string]bool{}
		for _, held := range s.held {
			for _, f := range s.unshown(held.play) {
				if !queued[f.script] && (held.play.Report.Checks[f.check].Gates || round == 0 && len(again) < Few) {
					queued[f.script] = true
					again = append(again, slices.Repeat(s.scripts[held.index:held.index+1], times)...)
				}
			}
		}
		if err := l.AmongFew(ctx, again, func(_ int, p Play) { s.note(p) }); err != nil {
			return err
		}
	}
	return nil
}

// release hands the suspects on. What has not failed again is a doubt.
func (s *suspects) release() {
	for _, held := range s.held {
		for _, f := range s.unshown(held.play) {
			held.play.Report.Doubt(f.check, fmt.Sprintf("it failed among more than %d lanes, and was not seen to among fewer", Few))
		}
		s.each(held.index, held.play)
	}
}
