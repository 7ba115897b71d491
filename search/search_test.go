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
	c.Shares = func(s script.Script) string {
		if s.Has(script.Freeze, script.Kill, script.Clock) {
			return "a process"
		}
		return ""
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

// enumerate observes every track, and returns the scripts' texts.
func enumerate(s *Search, messages int) (texts []string) {
	for _, track := range Tracks {
		for owed := s.Owed(track); len(owed) > 0; owed = s.Owed(track) {
			for _, next := range owed {
				texts = append(texts, text(next))
				s.Observe(next, talkative(next, messages))
			}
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

// Each script is one value, or a pair of them, of a dimension in which real bugs differ.
func TestItCoversEachDimension(t *testing.T) {
	texts := enumerate(New(config()), 1)
	for dimension, part := range map[string]string{
		"dozens of waiters":        "crowd size 40",
		"an earlier loss":          "a cut; wait 1.3; a heal; wait 0.2; a acquire; b acquire; a cut",
		"a fault on the retry":     "a drop request 1; a stall request 1; a release",
		"a fault on the reconnect": "a stall reply 1; a reset",
		"a cancel in the retry":    "a drop reply 1; a cancel request 1; a acquire",
		"a message overtaken":      "a stall request 1; a release; wait 0.5; b release; c release; a acquire; b acquire; a deliver",
		"a clock during a fault":   "a cut; wait 0.2; a clock -100",
		"a newcomer at the lapse":  "a cut; wait 0.66; d acquire",
		"a hold after a heal":      "servers heal; c acquire; wait 1.45",
	} {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) }) {
			t.Errorf("no script has %s: %s", dimension, part)
		}
	}
}

func TestItIsDoneOnlyOnceEverythingHasBeenObserved(t *testing.T) {
	s := New(config())
	unconfirmed := 0
	for _, track := range Tracks {
		for owed := s.Owed(track); len(owed) > 0; owed = s.Owed(track) {
			for _, next := range owed[1:] {
				s.Observe(next, talkative(next, 1))
			}
			if again := s.Owed(track); s.Done() || len(again) != 1 {
				t.Fatalf("track %d owes %d scripts, and done is %v", track, len(again), s.Done())
			}
			s.Observe(owed[0], Outcome{})
			unconfirmed++
		}
	}
	c := s.Coverage()
	if !s.Done() || c[0].Played != c[0].Planned || c[0].Confirmed+c[1].Confirmed != c[0].Played+c[1].Played-unconfirmed {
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
		parts = append(parts, part...)
	}
	slices.Sort(whole)
	if slices.Sort(parts); !slices.Equal(whole, slices.Compact(slices.Clone(parts))) ||
		len(parts)-len(whole) != 2*(len(situations)+len(recoveries)) { // each learns for itself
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

func TestOneRoundOfShrinkingLeavesOneOfManyNewcomers(t *testing.T) {
	s := NewShrinker(steps("a acquire; b acquire; a cut").add(newcomers).script(), func(s script.Script) bool { return s.Validate() == nil })
	const want = "a acquire; a cut; wait 0.78; f acquire; wait 0.52"
	if !slices.ContainsFunc(s.Candidates(), func(candidate script.Script) bool { return text(candidate) == want }) {
		t.Errorf("no candidate is %s", want)
	}
}
