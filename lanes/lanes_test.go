package lanes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"lockbench/checker"
	"lockbench/internal/recipetest"
	"lockbench/lock"
	"lockbench/lock/memory"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/script"
)

var must = recipetest.Must

func parse(t *testing.T, texts ...string) (scripts []script.Script) {
	t.Helper()
	for _, text := range texts {
		s, err := script.Parse(strings.Split(text, "; ")...)
		must(t, err)
		scripts = append(scripts, s)
	}
	return scripts
}

// play returns the play of each script, and the most lanes that ran at once.
func play(t *testing.T, subject rig.Subject, most int, scripts []script.Script) (plays []Play, peak int) {
	t.Helper()
	return playWith(t, subject, Options{Most: most, Scripts: scripts})
}

func playWith(t *testing.T, subject rig.Subject, options Options) (plays []Play, peak int) {
	t.Helper()
	scripts := options.Scripts
	s := scenario.Default()
	must(t, s.Normalize())
	layouts, err := rig.LayOut(t.Context(), &s, []rig.Subject{subject}, nil)
	must(t, err)
	l, err := Open(t.Context(), layouts[0], t.TempDir(), options)
	must(t, err)
	plays = make([]Play, len(scripts))
	err = l.Play(t.Context(), scripts, func(i int, p Play) {
		if plays[i].Events != nil {
			t.Errorf("script %d was handed over twice", i)
		}
		l.governor.mu.Lock()
		defer l.governor.mu.Unlock()
		plays[i], peak = p, max(peak, l.governor.running)
	})
	must(t, errors.Join(err, l.Close()))
	return plays, peak
}

func expectAll(t *testing.T, plays []Play, want checker.Verdict, doubt string) {
	t.Helper()
	for i, p := range plays {
		if p.Report.Verdict != want || !strings.Contains(strings.Join(p.Report.Doubts, "\n"), doubt) {
			t.Fatalf("play %d is %q, not %s: %+v", i, p.Report.Verdict, want, p.Report)
		}
	}
}

// wrapped is the in-process lock, with other ways to acquire and close.
type wrapped struct {
	lock.Locker
	acquire func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error)
	closed  func()
}

func (w wrapped) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	if w.acquire == nil {
		return w.Locker.Acquire(ctx, key)
	}
	return w.acquire(ctx, key, w.Locker)
}

func (w wrapped) Close() error {
	if w.closed != nil {
		w.closed()
	}
	return w.Locker.Close()
}

// subject ignores the prefix, as a careless driver would. Opened may refuse a client.
func (w wrapped) subject(opened func() error) rig.Subject {
	factory := memory.New()
	return rig.Subject{Name: "wrapped", Factory: func(ctx context.Context, _ lock.Config) (lock.Locker, error) {
		if opened != nil {
			if err := opened(); err != nil {
				return nil, err
			}
		}
		client := w
		client.Locker, _ = factory(ctx, lock.Config{})
		return client, nil
	}}
}

func grantAnyway() (lock.Hold, error) {
	return lock.BareHold(func(context.Context) error { return nil }), nil
}

const handOver = "a acquire; b acquire; wait 0.05; a release"

func TestHundredsOfLanesPlayAtOnceAndLeaveNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	plays, peak := play(t, wrapped{}.subject(nil), 200, slices.Repeat(parse(t, "a acquire; b acquire; wait 0.25"), 200))
	if expectAll(t, plays, checker.Pass, ""); peak <= Few {
		t.Errorf("only %d lanes ran at once", peak)
	}
}

func TestEveryPlayMakesClientsMeet(t *testing.T) {
	open := wrapped{acquire: func(context.Context, string, lock.Locker) (lock.Hold, error) { return grantAnyway() }}
	plays, _ := play(t, open.subject(nil), 0, slices.Repeat(parse(t, "a acquire; a release"), 5))
	// A stall of the machine may turn so short an overlap into a doubt.
	if slices.ContainsFunc(plays, func(p Play) bool { return p.Report.Verdict == checker.Pass }) {
		t.Error("a lock that excludes nobody passed")
	}
}

func TestACrowdHasTheSizeThatItsScriptGives(t *testing.T) {
	plays, _ := play(t, wrapped{}.subject(nil), 0, parse(t, "crowd size 40; crowd acquire", "crowd acquire"))
	if large, usual := plays[0].Header.Trial.Workers, plays[1].Header.Trial.Workers; large != 40 || usual != script.UsualCrowd {
		t.Errorf("the crowds are of %d and %d", large, usual)
	}
}

func TestClientsStillMeetAfterASlowRecovery(t *testing.T) {
	t.Parallel()
	var acquires atomic.Int32
	slow := wrapped{acquire: func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		if acquires.Add(1) == 2 { // the ending's first
			time.Sleep(scenario.Default().Lease * 11 / 10)
		}
		return sound.Acquire(ctx, key)
	}}
	plays, _ := play(t, slow.subject(nil), 0, parse(t, "a acquire; a release"))
	expectAll(t, plays, checker.Pass, "")
}

func TestAStepThatCannotHappenIsNamed(t *testing.T) {
	deaf := wrapped{acquire: func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		return sound.Acquire(context.WithoutCancel(ctx), key)
	}}
	for text, doubt := range map[string]string{
		"a acquire; a cancel":             "step 2 (a cancel) could not happen: a was not waiting",
		"a acquire; b acquire; b release": "step 3 (b release) could not happen: b had not been granted the lock",
		"a acquire; b acquire; b cancel":  "step 3 (b cancel) could not happen: the acquire went on",
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			plays, _ := play(t, deaf.subject(nil), 0, parse(t, text))
			expectAll(t, plays, checker.Inconclusive, doubt)
		})
	}
}

func TestOnePlayOfNothingButErrorsDoesNotEndTheRest(t *testing.T) {
	picky := wrapped{acquire: func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		if strings.HasSuffix(key, "odd") {
			return nil, errors.New("bad name")
		}
		return sound.Acquire(ctx, key)
	}}
	plays, _ := play(t, picky.subject(nil), 1, parse(t, handOver, "a acquire odd", handOver))
	if plays[1].Report.SetupError == "" || plays[1].Report.Verdict == checker.Pass || plays[2].Report.Verdict != checker.Pass {
		t.Errorf("got %+v, and then %+v", plays[1].Report, plays[2].Report)
	}
}

func TestALockOnWhichKeysBlockEachOtherGetsOneLane(t *testing.T) {
	t.Parallel()
	global := wrapped{acquire: func(ctx context.Context, _ string, sound lock.Locker) (lock.Hold, error) {
		return sound.Acquire(ctx, "one for all")
	}}
	plays, peak := play(t, global.subject(nil), 0, slices.Repeat(parse(t, handOver), 3))
	if expectAll(t, plays, checker.Pass, ""); peak != 1 {
		t.Errorf("%d lanes ran at once", peak)
	}
}

func TestALockThatAdmitsFewClientsGetsFewerLanes(t *testing.T) {
	t.Parallel()
	var clients atomic.Int32
	limited := wrapped{closed: func() { clients.Add(-1) }}.subject(func() error {
		if clients.Add(1) > 20 {
			clients.Add(-1)
			return errors.New("too many clients")
		}
		return nil
	})
	plays, _ := play(t, limited, 40, slices.Repeat(parse(t, handOver), 40))
	expectAll(t, plays, checker.Pass, "")
}

func TestAFailureAmongManyLanesMustRecurAmongFew(t *testing.T) {
	t.Parallel()
	for broken, want := range map[int32]checker.Verdict{0: checker.Fail, 2*Few + 1: checker.Inconclusive} {
		t.Run(fmt.Sprint("from ", broken, " clients on"), func(t *testing.T) {
			t.Parallel()
			var clients atomic.Int32
			frail := wrapped{closed: func() { clients.Add(-1) }}
			frail.acquire = func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
				if strings.HasSuffix(key, "hot") && clients.Load() >= broken {
					return grantAnyway()
				}
				return sound.Acquire(ctx, key)
			}
			subject := frail.subject(func() error { clients.Add(1); return nil })
			scripts := slices.Repeat(parse(t, "wait 0.5; a acquire hot; b acquire hot; wait 0.5"), 4*Few)
			plays, _ := play(t, subject, len(scripts), scripts)
			verdicts := map[checker.Verdict]int{}
			for _, p := range plays {
				verdicts[p.Report.Verdict]++
			}
			if verdicts[want] == 0 || want != checker.Fail && verdicts[checker.Fail] > 0 || verdicts[""] > 0 {
				t.Errorf("got %v, want some to be %s", verdicts, want)
			}
		})
	}
}
