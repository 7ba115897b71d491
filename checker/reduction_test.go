package checker

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/anishathalye/porcupine"

	"lockbench/history"
)

// randomHistory lets workers act in any order, and grants a key that is held now
// and then. Times often repeat, and whatever is under way at the end never returns.
func randomHistory(random *rand.Rand) []history.Event {
	type client struct {
		key                        string
		asking, holding, releasing bool
		told                       bool
	}
	clients := make([]client, 2+random.IntN(4))
	keys, holders := 1+random.IntN(3), map[string]int{}
	var events []history.Event
	now, pace := int64(0), 1+random.IntN(4)
	for range 10 + random.IntN(90) {
		if random.IntN(pace) == 0 {
			now++
		}
		worker := random.IntN(len(clients))
		c, dice := &clients[worker], random.IntN(100)
		add := func(op history.Op, outcome history.Type) {
			events = append(events, history.Event{Time: now, Worker: worker, Op: op, Type: outcome, Key: c.key})
			if c.holding && (op != history.Acquire) {
				c.holding = false
				holders[c.key]--
			}
		}
		switch {
		case dice < 3:
			add(history.Crash, history.Info)
			*c = client{}
		case c.holding && dice < 20:
			add(history.Lost, history.Info)
			c.told = true
		case c.holding || c.told:
			add(history.Release, history.Invoke)
			c.told, c.releasing = false, true
		case c.releasing:
			add(history.Release, history.OK+history.Type(dice%3))
			c.releasing = false
		case !c.asking:
			c.key, c.asking = string(rune('a'+random.IntN(keys))), true
			add(history.Acquire, history.Invoke)
		case dice < 15:
			add(history.Acquire, history.Fail+history.Type(dice%2))
			c.asking = false
		case holders[c.key] == 0 || dice > 70:
			add(history.Acquire, history.OK)
			c.asking, c.holding = false, true
			holders[c.key]++
		}
	}
	return append(events, history.Event{Time: now + 1, Worker: history.NoWorker, Op: history.End, Type: history.OK})
}

type step struct {
	owner   int
	acquire bool
}

type keyedStep struct {
	key string
	step
}

// plain builds Porcupine's input with no shrinking and no cuts: each call runs
// from its invoke to its outcome, or for ever if that is not an OK.
type plain struct {
	operations []porcupine.Operation
	asked      map[int]int64
	held       map[int]string
	releasing  map[int]int
}

func newPlain() *plain {
	return &plain{asked: map[int]int64{}, held: map[int]string{}, releasing: map[int]int{}}
}

func (p *plain) feed(events []history.Event) {
	for _, e := range events {
		key, holds := p.held[e.Worker]
		switch {
		case e.Op == history.Acquire && e.Type == history.Invoke:
			p.asked[e.Worker] = e.Time
		case e.Op == history.Acquire && e.Type == history.OK:
			p.held[e.Worker] = e.Key
			p.operations = append(p.operations,
				porcupine.Operation{Input: keyedStep{e.Key, step{e.Worker, true}}, Call: p.asked[e.Worker], Return: e.Time})
		case holds:
			delete(p.held, e.Worker)
			delete(p.releasing, e.Worker)
			if e.Op == history.Release {
				p.releasing[e.Worker] = len(p.operations)
			}
			p.operations = append(p.operations,
				porcupine.Operation{Input: keyedStep{key, step{e.Worker, false}}, Call: e.Time, Return: math.MaxInt64})
		case e.Op == history.Release && e.Type != history.Invoke:
			if i, ok := p.releasing[e.Worker]; ok && e.Type == history.OK {
				p.operations[i].Return = e.Time
			}
			delete(p.releasing, e.Worker)
		case e.Op == history.Crash:
			delete(p.releasing, e.Worker)
		}
	}
}

// linearizable searches all keys at once, with a specification of its own.
func (p *plain) linearizable() bool {
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return [3]int{} },
		Step: func(state, input, _ any) (bool, any) {
			owners, s := state.([3]int), input.(keyedStep)
			from, to := s.owner+1, 0
			if s.acquire {
				from, to = to, from
			}
			legal := owners[s.key[0]-'a'] == from
			owners[s.key[0]-'a'] = to
			return legal, owners
		},
	}, p.operations)
}

func cases() int {
	if testing.Short() {
		return 1000
	}
	return 10_000
}

func TestReductionKeepsTheVerdict(t *testing.T) {
	legal := 0
	for seed := range cases() {
		events := randomHistory(rand.New(rand.NewPCG(uint64(seed), 0)))
		whole := newPlain()
		whole.feed(events)
		c := must(New(history.Header{}, Options{}))
		c.Feed(events)
		result, want := c.Finish().Checks[Exclusion], Fail
		if whole.linearizable() {
			want = Pass
			legal++
		}
		if result.Verdict != want && len(whole.operations) > 0 {
			t.Fatalf("seed %d: Porcupine says %s, we say %+v\n%s", seed, want, result, encode(history.Header{}, events))
		}
	}
	if legal < cases()/4 || legal > 3*cases()/4 {
		t.Errorf("%d of %d cases are legal, and both verdicts must be common", legal, cases())
	}
}

// With a skew, the verdict is that of comparing every hold with every other.
func TestSkewAgreesWithComparingAllPairs(t *testing.T) {
	verdicts := map[Verdict]int{}
	for seed := range cases() {
		events := randomHistory(rand.New(rand.NewPCG(uint64(seed), 1)))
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
		c := must(New(history.Header{}, Options{Skew: skew}))
		c.Feed(events)
		if got := c.Finish().Checks[Exclusion]; got.Verdict != want {
			t.Fatalf("seed %d: want %s, got %+v\n%s", seed, want, got, encode(history.Header{}, events))
		}
		verdicts[want]++
	}
	if min(verdicts[Pass], verdicts[Fail], verdicts[Inconclusive]) < cases()/10 {
		t.Errorf("every verdict must be common: %v", verdicts)
	}
}

// Any events at all, in time order, get a verdict.
func FuzzEvents(f *testing.F) {
	for seed := range 200 {
		text := make([]byte, 900)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(text)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, header := range []history.Header{{}, trialHeader(2)} {
			c, now := must(New(header, Options{})), int64(0)
			for rest := text; len(rest) >= 3; rest = rest[3:] {
				now += int64(rest[2]%8) << (rest[2] / 8)
				op := max(history.Acquire, history.Op(rest[0]%16)-3)
				if rest[0]%16 < 4 {
					op = history.Acquire + history.Op(rest[0]%2)
				}
				c.Feed([]history.Event{{
					Time: now, Op: op, Type: history.Type(1 + rest[0]/64), Worker: int(rest[1] % 4),
					Key: string(rune('a' + rest[1]/4%2)), Token: uint64(rest[1] / 32), Waited: int64(rest[1]) << 22,
				}})
			}
			if r := c.Finish(); r.Verdict == Fail == (len(r.Doubts) > 0) && r.Verdict != Pass {
				t.Errorf("verdict %s with doubts %q", r.Verdict, r.Doubts)
			}
		}
	})
}
