package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lockbench/checker"
	"lockbench/lanes"
	"lockbench/results"
	"lockbench/script"
)

// playOn makes all the plays of the lock with this index. The trial is nil if none
// came to a verdict.
func (r *Replay) playOn(ctx context.Context, lock int, dir string, scripts []results.Played) (*results.Trial, error) {
	name := r.subjects[lock].Name
	if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
		return nil, err
	}
	round := make([]script.Script, len(r.files))
	for i, file := range r.files {
		round[i] = file.Script
	}
	r.report(lock+1, name, "starting")
	options := lanes.Options{Most: r.Lanes, Scripts: round, AnyModel: true}
	l, err := lanes.Open(ctx, r.layouts[lock], filepath.Join(dir, name), options)
	if err != nil {
		return nil, UnlessStopped(ctx, err)
	}

	playing, stop := context.WithCancel(ctx)
	defer stop()
	plays := results.NewPlays(dir, results.Trial{Recipe: name, Seed: r.Scenario.Seed, Dir: name, Played: scripts})
	so := standing{planned: len(round) * r.Times}
	var saveErr error
	r.report(lock+1, name, so.String())
	// Round by round, so that a replay that is stopped has tried as many scripts as it could.
	err = l.Play(playing, slices.Repeat(round, r.Times), func(i int, play lanes.Play) {
		saveErr = cmp.Or(saveErr, plays.Add(i%len(round), play.Header, play.Events, play.Report))
		so.add(play.Report)
		r.report(lock+1, name, so.String())
		if saveErr != nil || r.Scenario.FailFast && so.failed > 0 {
			stop()
		}
	})
	err = errors.Join(UnlessStopped(playing, err), saveErr, l.Close())
	if so.made == 0 {
		return nil, cmp.Or(err, UnlessStopped(ctx, errors.New("no play came to a verdict")))
	}
	return new(plays.Trial().WithUnclosed(l.Unclosed())), err
}

// UnlessStopped drops the error of something that was told to stop.
func UnlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// standing is how the plays of a lock have gone so far.
type standing struct{ planned, made, failed, inconclusive int }

func (s *standing) add(report checker.Report) {
	switch s.made++; report.Verdict {
	case checker.Fail:
		s.failed++
	case checker.Inconclusive:
		s.inconclusive++
	}
}

func (s *standing) String() string {
	text := fmt.Sprintf("played %d of %d", s.made, s.planned)
	if s.failed > 0 {
		text += fmt.Sprintf(", %d failed", s.failed)
	}
	if s.inconclusive > 0 {
		text += fmt.Sprintf(", %d inconclusive", s.inconclusive)
	}
	return text
}
