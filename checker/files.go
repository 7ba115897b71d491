package checker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"lockbench/history"
	"lockbench/history/jepsen"
	"lockbench/history/track"
)

// MaxKeys is how many different keys a file may name.
const MaxKeys = 1 << 20

// Observer is given a history's state machine before its first event, to watch it.
type Observer = func(*track.Tracker)

// CheckFiles judges one history: a trial's, Jepsen's, or the logs of several
// hosts. An observer, which may be nil, sees it in the same pass. An error means
// that it could not be judged, and names the file and line if they are the cause.
func CheckFiles(ctx context.Context, paths []string, options Options, observe Observer) (Report, error) {
	if _, err := Gates(options.Require, options.Allow); err != nil {
		return Report{}, err
	}
	files, err := openFiles(ctx, paths)
	if err != nil {
		return Report{}, err
	}
	// Closing the files ends a read that is long, or that waits on a pipe.
	defer context.AfterFunc(ctx, func() { _ = history.CloseFiles(files) })()
	report, err := checkOpenFiles(ctx, files, options, observe)
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	return report, err
}

// openFiles gives up on a pipe that has not begun to flow, as no system call can.
func openFiles(ctx context.Context, paths []string) ([]*history.File, error) {
	type outcome struct {
		files []*history.File
		err   error
	}
	opened := make(chan outcome)
	go func() {
		files, err := history.OpenFiles(paths)
		select {
		case opened <- outcome{files, err}:
		case <-ctx.Done():
			_ = history.CloseFiles(files)
		}
	}()
	select {
	case o := <-opened:
		return o.files, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func checkOpenFiles(ctx context.Context, files []*history.File, options Options, observe Observer) (Report, error) {
	if i := slices.IndexFunc(files, jepsen.Detect); i >= 0 {
		report, err := checkJepsenFile(ctx, files[i], len(files) == 1, options, observe)
		return report, errors.Join(err, history.CloseFiles(files))
	}
	reader, err := history.NewReader(files, history.OpenOptions{Skew: options.Skew, Dialect: options.Dialect})
	if err != nil {
		return Report{}, err
	}
	report, err := checkStream(ctx, reader, options, observe)
	return report, errors.Join(err, reader.Close())
}

func checkJepsenFile(ctx context.Context, file *history.File, alone bool, options Options, observe Observer) (Report, error) {
	h, err := jepsen.Read(file)
	if err != nil {
		return Report{}, err
	}
	if !alone {
		return Report{}, fmt.Errorf("%s: Jepsen's history cannot be merged with others: check it alone", file.Path)
	}
	if observe != nil {
		tracker := track.New(history.Header{}, track.Rules{Nests: true})
		observe(tracker)
		tracker.Feed(h.Events)
		tracker.Finish(false)
	}
	return checkJepsen(ctx, h, file.Path, options)
}

func checkStream(ctx context.Context, reader *history.Reader, options Options, observe Observer) (Report, error) {
	c, err := New(reader.Header(), options)
	if err != nil {
		return Report{}, err
	}
	s := c.scope
	if s.source = reader; observe != nil {
		observe(s.Tracker)
	}
	for ctx.Err() == nil {
		events, err := reader.Next()
		if errors.Is(err, io.EOF) {
			report := c.Finish()
			report.OtherLines = reader.OtherLines()
			return report, nil
		}
		if err != nil {
			return Report{}, err
		}
		if c.Feed(events); s.Unpaired != nil && !reader.IsLog() {
			return Report{}, reader.ErrorAt(s.Unpaired, noInvoke(s.Unpaired, s.Trial != nil))
		}
		if s.Keys() > MaxKeys {
			return Report{}, fmt.Errorf("by %s the history has more keys than the limit of %d", s.where(s.Now), MaxKeys)
		}
	}
	return Report{}, context.Cause(ctx)
}

func noInvoke(e *history.Event, isTrial bool) error {
	err := fmt.Errorf("%s %s by worker %d on key %.40q has no invoke", e.Op, e.Type, e.Worker, e.Key)
	if isTrial {
		return err
	}
	return fmt.Errorf("%w; for an application's log, give --skew or leave out the header", err)
}
