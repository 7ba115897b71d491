package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echo is the time within which a second signal is the first one again: timeout
// signals its child and then its group, and a wrapper passes on a Ctrl-C that
// has reached the whole group already.
const echo = 250 * time.Millisecond

var errOutputClosed = errors.New("the output was closed")

// untilSignal returns a context that ends with the first signal, so that the
// command heals, cleans up and saves. A Ctrl-C after that quits at once.
func untilSignal() (context.Context, context.CancelCauseFunc) {
	ctx, interrupt := context.WithCancelCause(context.Background())
	// With this, a write to a closed pipe fails and does not kill. The signal itself
	// means nothing, as a broken socket raises it too. Children would inherit Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		interrupt(errors.New((<-signals).String() + " signal received"))
		first := time.Now()
		for next := range signals {
			if next == os.Interrupt && time.Since(first) > echo {
				signal.Reset(next)
				_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // a process may always signal itself
			}
		}
	}()
	return ctx, interrupt
}

// stream is standard output or error. If its reader leaves, as head does, the
// command is interrupted, and ends with the exit code of its verdict.
type stream struct {
	file      *os.File
	interrupt context.CancelCauseFunc
}

func (s stream) Write(text []byte) (int, error) {
	n, err := s.file.Write(text)
	if errors.Is(err, syscall.EPIPE) {
		s.interrupt(errOutputClosed)
		return len(text), nil
	}
	return n, err
}
