package checker

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"

	"lockbench/checker/model"
	"lockbench/history"
)

// randomCaller is a worker of a random history, with one call under way at most.
type randomCaller struct {
	key               string
	asking, releasing bool
	// mode is that of the call, holds has those of its holds, and told that of one that it lost.
	mode, told history.Mode
	holds      []history.Mode
	grantedAt  int64
}

// randomHistory lets workers act in any order, and now and then grants what the model
// forbids. Times often repeat, and whatever is under way at the end never returns.
func randomHistory(random *rand.Rand, m model.Model) []history.Event {
	callers := make([]randomCaller, 2+random.IntN(4))
	keys, now, pace := 1+random.IntN(3), int64(0), 1+random.IntN(4)
	if m.Nests {
		keys = 1 + random.IntN(2) // or they would seldom be full
	}
	admits := func(worker int) bool {
		var held []model.Claim
		for owner, c := range callers {
			for _, mode := range c.holds {
				if c.key == callers[worker].key {
					held = append(held, claimOf(owner, mode))
				}
			}
		}
		return m.Admits(held, claimOf(worker, callers[worker].mode))
	}
	var events []history.Event
	for range 10 + random.IntN(90) {
		if random.IntN(pace) == 0 {
			now++
		}
		worker := random.IntN(len(callers))
		c, dice := &callers[worker], random.IntN(100)
		if len(c.holds) > 1 && c.grantedAt == now {
			now++ // or Porcupine could put the worker's next release before its own re-entry
		}
		add := func(op history.Op, outcome history.Type) {
			events = append(events, history.Event{Time: now, Worker: worker, Op: op, Type: outcome, Key: c.key, Mode: c.mode})
		}
		switch {
		case dice < 3:
			add(history.Crash, history.Info)
			*c = randomCaller{}
		case len(c.holds) > 0 && dice < 12:
			add(history.Lost, history.Info)
			c.told, c.holds = c.holds[0], nil
		case c.releasing:
			add(history.Release, history.OK+history.Type(max(0, dice%6-3)))
			c.releasing = false
		case c.asking && dice < 20:
			add(history.Acquire, history.Fail+history.Type(dice%2))
			c.asking = false
		case c.asking:
			if admits(worker) || dice > 85 {
				add(history.Acquire, history.OK)
				c.asking, c.told, c.holds, c.grantedAt = false, 0, append(c.holds, c.mode), now
			}
		case c.told != 0:
			c.mode, c.told, c.releasing = c.told, 0, true
			add(history.Release, history.Invoke)
		case len(c.holds) > 0 && (!m.Nests || dice < 70):
			at := random.IntN(len(c.holds))
			c.mode, c.holds, c.releasing = c.holds[at], slices.Delete(slices.Clone(c.holds), at, at+1), true
			add(history.Release, history.Invoke)
		default:
			if len(c.holds) == 0 {
				c.key = string(rune('a' + random.IntN(keys)))
			}
			if c.asking, c.mode = true, history.Write; m.HasModes && dice%2 == 0 {
				c.mode = history.Read
			}
			add(history.Acquire, history.Invoke)
		}
	}
	return append(events, history.Event{Time: now + 1, Worker: history.NoWorker, Op: history.End, Type: history.OK})
}

func claimOf(worker int, mode history.Mode) model.Claim {
	return model.Claim{Owner: worker, Reads: mode == history.Read}
}

// wholeCalls builds Porcupine's input for each key, with no shrinking and no cuts: each
// call runs from its invoke to its outcome, or for ever if that is not an OK. An
// acquire that was not granted is left out, since it could only be in the way.
func wholeCalls(events []history.Event) map[string][]porcupine.Operation {
	type caller struct {
		key       string
		asked     int64
		holds     []model.Claim
		releasing []int // its place among the operations, if any
	}
	calls, callers := map[string][]porcupine.Operation{}, map[int]caller{}
	for _, e := range events {
		c, claim := callers[e.Worker], claimOf(e.Worker, e.Mode)
		add := func(action model.Action, claim model.Claim, from, to int64) {
			step := model.Step{Action: action, Claim: claim}
			calls[c.key] = append(calls[c.key], porcupine.Operation{Input: step, Call: from, Return: to})
		}
		switch at := slices.Index(c.holds, claim); {
		case e.Op == history.Acquire && e.Type == history.Invoke:
			c.key, c.asked, c.releasing = e.Key, e.Time, nil
		case e.Op == history.Acquire && e.Type == history.OK:
			add(model.Acquire, claim, c.asked, e.Time)
			c.holds = append(c.holds, claim)
		case e.Op == history.Release && e.Type == history.Invoke:
			if c.releasing = nil; at >= 0 {
				c.holds, c.releasing = slices.Delete(c.holds, at, at+1), []int{len(calls[c.key])}
				add(model.Release, claim, e.Time, math.MaxInt64)
			}
		case e.Op == history.Release && e.Type == history.OK && c.releasing != nil:
			calls[c.key][c.releasing[0]].Return = e.Time
		case e.Op == history.Lost || e.Op == history.Crash:
			for _, held := range c.holds {
				add(model.Release, held, e.Time, math.MaxInt64)
			}
			c.holds = nil
		}
		callers[e.Worker] = c
	}
	return calls
}

func cases() int { return 600 * *moreSeeds }

func TestReductionKeepsTheVerdict(t *testing.T) {
	for _, name := range []string{"mutex", "reentrant", "rw", "semaphore:2", "semaphore:3", "election"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, verdicts := must(model.Parse(name)), map[Verdict]int{}
			for seed := range cases() {
				events, want := randomHistory(rand.New(rand.NewPCG(uint64(seed), 0)), m), Inconclusive
				for _, calls := range wholeCalls(events) {
					if want = Pass; !porcupine.CheckOperations(m.Porcupine(model.State{}), calls) {
						want = Fail
						break
					}
				}
				if got := verdictOn(history.Header{}, Options{Model: name}, events).Checks[Exclusion]; got.Verdict != want {
					t.Fatalf("seed %d: Porcupine says %s, we say %+v\n%s", seed, want, got, encode(history.Header{}, events))
				}
				verdicts[want]++
			}
			if t.Log(verdicts); min(verdicts[Pass], verdicts[Fail]) < cases()/5 {
				t.Error("both verdicts must be common")
			}
		})
	}
}

// With a skew, the verdict is that of comparing every hold with every other.
func TestSkewAgreesWithComparingAllPairs(t *testing.T) {
	verdicts := map[Verdict]int{}
	for seed := range cases() {
		events := randomHistory(rand.New(rand.NewPCG(uint64(seed), 1)), model.Mutex)
		type hold struct{ start, end int64 }
		holds, open := map[string][]*hold{}, map[int]*hold{}
		for _, e := range events {
			if e.Op == history.Acquire && e.Type == history.OK {
				open[e.Worker] = &hold{e.Time, events[len(events)-1].Time}
				holds[e.Key] = append(holds[e.Key], open[e.Worker])
			} else if h := open[e.Worker]; h != nil {
				h.end = e.Time
				delete(open, e.Worker)
			}
		}
		const skew = 2
		deepest := int64(0)
		for _, ofKey := range holds {
			for i, a := range ofKey {
				for _, b := range ofKey[:i] {
					deepest = max(deepest, min(a.end-b.start, b.end-a.start))
				}
			}
		}
		want := Pass
		if deepest > skew {
			want = Fail
		} else if deepest > 0 || len(holds) == 0 {
			want = Inconclusive
		}
		if got := verdictOn(history.Header{}, Options{Skew: skew}, events).Checks[Exclusion]; got.Verdict != want {
			t.Fatalf("seed %d: want %s, got %+v\n%s", seed, want, got, encode(history.Header{}, events))
		}
		verdicts[want]++
	}
	if min(verdicts[Pass], verdicts[Fail], verdicts[Inconclusive]) < cases()/10 {
		t.Errorf("every verdict must be common: %v", verdicts)
	}
}
