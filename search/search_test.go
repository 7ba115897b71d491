package search

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"lockbench/script"
)

func config(edits ...func(*Config)) Config {
	c := Config{Seed: 1, Lease: 2 * time.Second, Allows: func(script.Script) bool { return true }}
	c.Faults = func(s script.Script) []string {
		if lastAim(s) >= 0 {
			return []string{"aim"}
		}
		return nil
	}
	for _, edit := range edits {
		edit(&c)
	}
	return c
}

// talkative is the outcome on a lock that takes so many messages each way for every step.
func talkative(s script.Script, messages int) Outcome {
	each := Messages{script.Out: messages, script.In: messages}
	return Outcome{Whole: true, ByStep: slices.Repeat([]Messages{each}, len(s.Steps)), AfterHit: each, Features: []uint64{hash(text(s)) % 50}}
}

// enumerate observes every stage, and returns the scripts' texts.
func enumerate(s *Search, messages int) (texts []string) {
	for _, stage := range []Stage{Learning, Long, Clients, Servers} {
		for _, next := range s.Owed(stage) {
			texts = append(texts, text(next))
			s.Observe(next, talkative(next, messages))
		}
	}
	return texts
}

func TestItAimsAtEveryMessageThatItHasSeenAndNoOther(t *testing.T) {
	texts := enumerate(New(config()), 2)
	for script, want := range map[string]bool{
		"a drop reply 2; a acquire":                        true,
		"a acquire; a blackhole request 1; a release":      true,
		"b acquire; a cancel reply 2; a acquire":           true,
		"a drop reply 3; a acquire":                        false,
		"a acquire; b acquire; a drop request 3; wait 0.5": false,
	} {
		if slices.Contains(texts, script) != want {
			t.Errorf("%q is among the %d scripts: %v", script, len(texts), !want)
		}
	}
}

func TestItIsDoneOnlyOnceEverythingHasBeenObserved(t *testing.T) {
	s := New(config())
	for _, stage := range []Stage{Learning, Long, Servers, Clients} {
		owed := s.Owed(stage)
		for _, next := range owed[1:] {
			s.Observe(next, talkative(next, 1))
		}
		if again := s.Owed(stage); s.Done() || len(again) != 1 {
			t.Fatalf("stage %d owes %d scripts, and done is %v", stage, len(again), s.Done())
		}
		s.Observe(owed[0], Outcome{})
	}
	if c := s.Coverage(); !s.Done() || c[0].Played != c[0].Planned || c[0].Confirmed+c[1].Confirmed != c[0].Played+c[1].Played-4 {
		t.Errorf("done is %v, with the coverage %v", s.Done(), c)
	}
}

func TestTheSeedFixesItsChoices(t *testing.T) {
	choices := func(seed int64) []string {
		s := New(config(func(c *Config) { c.Seed = seed }))
		texts := enumerate(s, 1)
		for _, next := range s.Explore(200) {
			texts = append(texts, text(next))
		}
		return texts
	}
	if one := choices(1); !reflect.DeepEqual(one, choices(1)) || reflect.DeepEqual(one, choices(2)) {
		t.Error("the seed does not decide")
	}
}

func TestShardsShareOutTheWhole(t *testing.T) {
	whole := enumerate(New(config()), 1)
	var parts []string
	for index := 1; index <= 3; index++ {
		part := enumerate(New(config(func(c *Config) { c.Shard = Shard{index, 3} })), 1)
		if len(part) > len(whole)*2/3 {
			t.Errorf("shard %d has %d of %d scripts", index, len(part), len(whole))
		}
		parts = append(parts, part[min(index-1, 1)*len(situations):]...) // each learns for itself
	}
	slices.Sort(whole)
	if slices.Sort(parts); !slices.Equal(whole, parts) {
		t.Errorf("the shards have %d scripts, and the whole %d", len(parts), len(whole))
	}
	for _, bad := range []string{"", "0/2", "3/2", "1/2/3", "1/999", "a/b", "1"} {
		if _, err := ParseShard(bad); err == nil {
			t.Errorf("%q was taken for a shard", bad)
		}
	}
}

func TestItKeepsToTheFaultsAskedFor(t *testing.T) {
	only := []script.Verb{script.Wait, script.Acquire, script.Release, script.Kill}
	s := New(config(func(c *Config) {
		c.Allows = func(s script.Script) bool {
			return !slices.ContainsFunc(s.Steps, func(step script.Step) bool { return !slices.Contains(only, step.Verb) || step.Who.IsServer() })
		}
	}))
	texts := enumerate(s, 2)
	for _, next := range s.Explore(100) {
		texts = append(texts, text(next))
	}
	if !slices.Contains(texts, "a acquire; b acquire; a kill") {
		t.Errorf("no holder is killed in %q", texts)
	}
	for _, text := range texts {
		if strings.Contains(text, "cut") || strings.HasPrefix(text, "a acquire; b acquire; wait 1") {
			t.Errorf("%q has another fault, or holds past the lease", text)
		}
	}
}

func TestItGoesDeeperAndNeverRepeatsAScript(t *testing.T) {
	s := New(config())
	texts, chains := enumerate(s, 1), 0
	for _, next := range s.Explore(500) {
		if err := next.Validate(); err != nil || slices.Contains(texts, text(next)) {
			t.Fatalf("%s is not new, or %v", text(next), err)
		}
		if i := lastAim(next); i > 0 && next.Steps[i-1].Nth > 0 {
			chains++
		}
		texts = append(texts, text(next))
	}
	if chains < 50 {
		t.Errorf("only %d scripts have a chain of faults", chains)
	}
}

func TestShrinkingLeavesOnlyTheStepsThatMatter(t *testing.T) {
	needed := steps("a acquire; a stall request 1; a release; b acquire; a deliver")
	fails := func(s script.Script) bool {
		rest := needed
		for _, step := range s.Steps {
			if len(rest) > 0 && step == rest[0] {
				rest = rest[1:]
			}
		}
		return len(rest) == 0
	}
	long := steps(`c acquire; c release; a acquire; wait 1; b freeze; b thaw; a stall request 1; a release; c acquire;
		c cut; b acquire; c heal; a deliver; wait 2`)
	s := NewShrinker(long.script(), func(s script.Script) bool { return s.Validate() == nil })
	rounds := 0
	for round := s.Candidates(); len(round) > 0; round = s.Candidates() {
		s.Failed(slices.DeleteFunc(round, func(candidate script.Script) bool { return !fails(candidate) }))
		rounds++
	}
	if text(s.Best) != text(needed.script()) || rounds > 4 {
		t.Errorf("%d rounds left %s", rounds, text(s.Best))
	}
}
