package checker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"lockbench/history"
	"lockbench/history/jepsen"
)

// MaxKeys is how many different keys a file may name.
const MaxKeys = 1 << 20

// Observer is shown a history's header, and returns a function to be shown its
// events, or nil. A slice of events is valid only during the call.
type Observer = func(history.Header) func([]history.Event)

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
	report, err := checkStream(ctx, reader, options, watcher(observe, reader.Header()))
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
	watcher(observe, history.Header{Format: history.Format, Version: history.Version})(h.Events)
	return checkJepsen(ctx, h, file.Path, options)
}

func watcher(observe Observer, header history.Header) func([]history.Event) {
	if observe != nil {
		if watch := observe(header); watch != nil {
			return watch
		}
	}
	return func([]history.Event) {}
}

func checkStream(ctx context.Context, reader *history.Reader, options Options, watch func([]history.Event)) (Report, error) {
	c := New(reader.Header(), options)
	c.source = reader
	for ctx.Err() == nil {
		events, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return c.Finish(), nil
		}
		if err != nil {
			return Report{}, err
		}
		c.Feed(events)
		watch(events)
		if len(c.keys) > MaxKeys {
			return Report{}, fmt.Errorf("by %s the history has more keys than the limit of %d", c.where(c.now), MaxKeys)
		}
	}
	return Report{}, context.Cause(ctx)
}
