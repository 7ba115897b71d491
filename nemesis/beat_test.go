package nemesis

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"lockbench/script"
)

func beatOf(t *testing.T, steps string) (Beat, float64) {
	t.Helper()
	s, err := script.Parse(strings.Split(steps, "; ")...)
	if err != nil {
		t.Fatal(err)
	}
	return BeatOf(s)
}

func TestScriptsShareAWaveOnlyIfNoneIsStretchedByIt(t *testing.T) {
	for _, c := range []struct {
		one, other string
		share      bool
	}{
		{"a acquire; a freeze; wait 1; a thaw", "b acquire; wait 2; b freeze; a acquire; wait 0.5; wait 0.5; b thaw; wait 3", true},
		{"a acquire; a clock +1; wait 1", "b clock +1; b acquire", true},
		{"a acquire; a kill; wait 1", "a acquire; b acquire; b kill", true},
		{"a acquire; leader kill; wait 1", "a acquire; a cut; leader kill; wait 1; a heal", true},
		{"a acquire; a freeze; wait 1; a thaw", "a acquire; a freeze; wait 0.2; a thaw", false},
		{"a acquire; a freeze; wait 1", "a acquire; a freeze; wait 2", false},
		{"a acquire; a freeze; wait 1; a thaw", "a acquire; a freeze; wait 1", false},
		{"a acquire; a clock +1", "a acquire; a clock -1", false},
		{"a acquire; a freeze; b freeze; a thaw", "a acquire; a freeze; b freeze; b thaw", false},
		{"a acquire; leader kill", "a acquire; leader pause", false},
	} {
		one, _ := beatOf(t, c.one)
		other, _ := beatOf(t, c.other)
		if (one == other) != c.share || one.Steps == "" {
			t.Errorf("%q and %q have the beats %v and %v", c.one, c.other, one, other)
		}
	}
	if beat, _ := beatOf(t, "a acquire; a cut; wait 1; a heal"); beat != (Beat{}) {
		t.Errorf("faults on links share %v", beat)
	}
	if _, lead := beatOf(t, "a acquire; wait 0.5; a hold 1; a kill; wait 4"); lead != 1.5 {
		t.Errorf("the lead is %v", lead)
	}
}

func TestAWaveAppliesOnceAndHealsWhoeverLeaves(t *testing.T) {
	const plays = 50
	wave, shared := NewWave(plays), &effect{}
	var applied, healed atomic.Int32
	var playing sync.WaitGroup
	for i := range plays {
		playing.Go(func() {
			if i%3 > 0 {
				_ = wave.apply(t.Context(), shared, func(context.Context) error {
					applied.Add(1)
					shared.undo = func(context.Context) error { healed.Add(1); return nil }
					return nil
				})
				if healed.Load() > 0 {
					t.Error("it was healed under a play")
				}
			}
			if err := wave.Leave(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	if playing.Wait(); applied.Load() != 1 || healed.Load() != 1 {
		t.Errorf("it was applied %d times and healed %d", applied.Load(), healed.Load())
	}
}
