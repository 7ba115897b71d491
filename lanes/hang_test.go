package lanes

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/lock"
)

func TestALockThatWillNotCloseKeepsItsPlaysAndTheRestGoOn(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for clients to close")
	}
	t.Parallel()
	over := make(chan struct{})
	t.Cleanup(func() { close(over) })
	deaf := func(context.Context, string, lock.Locker) (lock.Hold, error) {
		<-over
		return nil, errors.New("the test is over")
	}
	for name, c := range map[string]struct {
		lock  wrapped
		plays int
		want  checker.Verdict
	}{
		"Close hangs":   {wrapped{closed: func() { <-over }}, 2, checker.Pass},
		"Acquire hangs": {wrapped{acquire: deaf}, 1, checker.Fail},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plays, _ := play(t, c.lock.subject(nil), 1, slices.Repeat(parse(t, handOver), c.plays))
			expectAll(t, plays, c.want, "")
		})
	}
}

func TestAHangIsToldOnlyWhileItLasts(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a hang")
	}
	t.Parallel()
	// Whoever asks for "stuck" waits behind a hold that nobody knows of, and "slow" recovers.
	orphaning := wrapped{acquire: func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		switch {
		case strings.HasSuffix(key, "stuck"):
			_, _ = sound.Acquire(ctx, key)
		case strings.HasSuffix(key, "slow"):
			time.Sleep(checker.ProgressBound(2*time.Second) + 2*time.Second)
		}
		return sound.Acquire(ctx, key)
	}}
	plays, _ := play(t, orphaning.subject(nil), 0,
		parse(t, "a acquire stuck; b acquire stuck; c acquire", "a acquire slow; wait 4", handOver))
	expectAll(t, plays[:2], checker.Fail, "")
	if plays[1].Header.Hang != nil || plays[2].Header.Hang != nil {
		t.Errorf("a lock that works at the end has a hang: %+v, %+v", plays[1].Header.Hang, plays[2].Header.Hang)
	}
	hang := plays[0].Header.Hang
	if hang == nil || !slices.Equal(hang.Stuck, []string{"a", "b"}) {
		t.Fatalf("got %+v", hang)
	}
	var waiting []string
	for _, stack := range hang.Goroutines {
		if waiting = append(waiting, stack.Clients...); !inMemoryLock(stack) {
			t.Errorf("got %+v", stack)
		}
	}
	if slices.Sort(waiting); !slices.Equal(waiting, hang.Stuck) {
		t.Errorf("got %+v", hang.Goroutines)
	}
}

func inMemoryLock(stack history.Stack) bool {
	return stack.Call && !slices.ContainsFunc(stack.Frames, func(frame string) bool {
		return !strings.HasPrefix(frame, "memory.")
	})
}
