package verify

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lockbench/internal/recipetest"
	"lockbench/lock"
	"lockbench/lock/memory"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/script"
)

// barging grants a key that is taken, if it may.
type barging struct {
	lock.Locker
	may func() bool
}

func (b barging) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	for {
		briefly, stop := context.WithTimeout(ctx, 20*time.Millisecond)
		hold, err := b.Locker.Acquire(briefly, key)
		if stop(); err == nil {
			return lock.BareHold(hold.Release), nil
		} else if ctx.Err() != nil {
			return nil, err
		}
		if b.may() {
			return lock.BareHold(func(context.Context) error { return nil }), nil
		}
	}
}

func TestAKindOfFailureThatDidNotRecurIsExaminedAgainWhenItComesBack(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches for some seconds")
	}
	s := scenario.Default()
	s.Nemesis, s.Lease, s.FailFast = []string{"long-hold"}, 500*time.Millisecond, true
	recipetest.Must(t, s.Normalize())
	var broken atomic.Bool
	factory := memory.New()
	subject := rig.Subject{Name: "barging", Factory: func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		sound, err := factory(ctx, config)
		return barging{sound, broken.Load}, err
	}}
	layouts, err := rig.LayOut(t.Context(), &s, []rig.Subject{subject}, nil)
	recipetest.Must(t, err)
	// It is broken for the search, sound while the first suspect is examined, and then broken for good.
	searches, stage := 0, ""
	hunt := Hunt{Layout: layouts[0], Dir: t.TempDir(), OnProgress: func(now Standing) {
		if now.Stage != stage && now.Stage == "searching" {
			searches++
		}
		stage = now.Stage
		broken.Store(stage == "searching" || searches > 1)
	}}
	outcome, err := hunt.Run(t.Context())
	recipetest.Must(t, err)
	if len(outcome.Findings) == 0 || outcome.Findings[0].Kind != "granted-twice" || searches < 2 {
		t.Errorf("%d searches gave %+v and %+v", searches, outcome.Findings, outcome.Doubts)
	}
}

func TestManySimpleScriptsDoNotCrowdOutOneWithAnotherFault(t *testing.T) {
	var s suspect
	add := func(text string) {
		parsed, err := script.Parse(strings.Split(text, "; ")...)
		recipetest.Must(t, err)
		s.add(parsed)
	}
	add("b acquire; a acquire; a freeze; b release; wait 2; a thaw")
	for i := range 20 {
		add(fmt.Sprintf("a drop reply %d; a acquire; a cut", i+1))
	}
	if len(s.scripts) != contenders+1 || !s.scripts[contenders].Has(script.Freeze) {
		t.Errorf("got %v", s.scripts)
	}
}

func TestASureScriptBeatsAShortOneWhichBeatsALongRace(t *testing.T) {
	replayed := func(steps, failed int) *trial {
		return &trial{script: script.Script{Steps: make([]script.Step, steps)}, failed: failed}
	}
	ranking := []*trial{replayed(4, 0), replayed(11, 3), replayed(11, 12), replayed(6, 2), replayed(6, 10), replayed(11, 19)}
	for i, worse := range ranking {
		for _, better := range ranking[i+1:] {
			if !better.beats(worse) || better.failed < nearlyAll && worse.beats(better) {
				t.Errorf("%+v does not beat %+v", better, worse)
			}
		}
	}
}
