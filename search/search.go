// Package search chooses the scripts to play on a lock, and shrinks those that fail.
// It is pure: it sees only outcomes, and knows no recipe, library or server.
//
// It learns which messages each situation takes (situations.go), enumerates a fault
// on each with what may follow (enumerate.go, servers.go, long.go), goes deeper into
// the messages that a fault brought out, and follows feedback (explore.go).
package search

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"lockbench/script"
)

// Config says what a search may try.
type Config struct {
	Seed  int64
	Shard Shard
	Lease time.Duration
	// Allows says whether a script's faults were asked for and can apply.
	Allows func(script.Script) bool
	// Faults names the kinds of fault in a script.
	Faults func(script.Script) []string
}

// Stage is a part of the enumeration.
type Stage int

// The stages. Clients must follow Learning. Servers are for one wave after another.
const (
	Learning Stage = iota
	Long
	Clients
	Servers
)

// Coverage counts the enumerated scripts with one kind of fault.
type Coverage struct {
	// Fault is "none" for scripts without.
	Fault   string `json:"fault"`
	Planned int    `json:"planned"`
	Played  int    `json:"played"`
	// Confirmed counts those in which every step happened.
	Confirmed int `json:"confirmed"`
}

// Search is not safe for concurrent use.
type Search struct {
	Config
	random *rand.Rand
	// longHolds says that a holder may be kept past its lease.
	longHolds bool

	// learnt has the messages of each situation.
	learnt map[situation]Messages
	stages map[Stage][]script.Script
	// owed has the enumerated scripts that have yet to be played, and tried all so far.
	owed, tried map[string]bool
	coverage    map[string]*Coverage
	explorer
}

// New returns a search that has learnt nothing.
func New(config Config) *Search {
	s := &Search{
		Config: config, random: rand.New(rand.NewPCG(uint64(config.Seed), uint64(config.Shard.Index))),
		learnt: map[situation]Messages{}, stages: map[Stage][]script.Script{},
		owed: map[string]bool{}, tried: map[string]bool{}, coverage: map[string]*Coverage{},
		explorer: explorer{features: map[uint64]bool{}},
	}
	s.longHolds = s.Allows(steps("a acquire; a hold 2").script())
	s.plan(Learning, calmScripts(), func(script.Script) bool { return true })
	s.plan(Long, s.longScripts(), s.inShard)
	s.plan(Servers, serverScripts(), func(played script.Script) bool { return s.Shard.has(firstOnServers(played)) })
	return s
}

// Owed returns the scripts of a stage that have not been observed.
func (s *Search) Owed(stage Stage) []script.Script {
	if _, planned := s.stages[stage]; !planned {
		s.plan(Clients, s.clientScripts(), s.inShard)
	}
	return slices.DeleteFunc(slices.Clone(s.stages[stage]), func(played script.Script) bool { return !s.owed[text(played)] })
}

func (s *Search) plan(stage Stage, scripts []script.Script, ours func(script.Script) bool) {
	s.stages[stage] = nil
	for _, next := range scripts {
		if !s.isNew(next) || !ours(next) {
			continue
		}
		s.stages[stage], s.owed[text(next)] = append(s.stages[stage], next), true
		s.count(next, func(c *Coverage) { c.Planned++ })
	}
}

// isNew says whether a script may be played and has not come up before.
func (s *Search) isNew(next script.Script) bool {
	name := text(next)
	tried := s.tried[name]
	s.tried[name] = true
	return !tried && s.Permits(next)
}

// Permits says whether a script is valid, and keeps to the faults that were asked for.
func (s *Search) Permits(next script.Script) bool {
	return next.Validate() == nil && s.Allows(next) && (s.longHolds || longestHold(next) <= safeHold)
}

func (s *Search) inShard(next script.Script) bool { return s.Shard.Of < 2 || s.Shard.has(text(next)) }

func (s *Search) count(played script.Script, add func(*Coverage)) {
	faults := s.Faults(played)
	if len(faults) == 0 {
		faults = []string{"none"}
	}
	for _, fault := range faults {
		if s.coverage[fault] == nil {
			s.coverage[fault] = &Coverage{Fault: fault}
		}
		add(s.coverage[fault])
	}
}

// Observe takes what came of a script.
func (s *Search) Observe(played script.Script, outcome Outcome) {
	name := text(played)
	if s.owed[name] {
		delete(s.owed, name)
		s.count(played, func(c *Coverage) {
			if c.Played++; outcome.Whole {
				c.Confirmed++
			}
		})
	}
	if at, calm := calmSituations[name]; calm {
		s.learnt[at] = outcome.since(len(steps(at.before)))
	}
	s.feed(played, outcome)
}

// Progress says how many scripts have been enumerated so far, and how many are still owed.
func (s *Search) Progress() (planned, owed int) {
	for _, scripts := range s.stages {
		planned += len(scripts)
	}
	return planned, len(s.owed)
}

// Done says whether everything has been enumerated and played.
func (s *Search) Done() bool {
	_, planned := s.stages[Clients]
	return planned && len(s.owed) == 0
}

// Coverage lists the kinds of fault in alphabetical order.
func (s *Search) Coverage() (coverage []Coverage) {
	for _, fault := range slices.Sorted(maps.Keys(s.coverage)) {
		coverage = append(coverage, *s.coverage[fault])
	}
	return coverage
}

func text(s script.Script) string { return strings.Join(s.Lines(), "; ") }

// Shard is one of several parts of a search. The zero value is the whole.
type Shard struct {
	// Index counts from 1.
	Index, Of int
}

// MaxShards is the most parts that a search can have.
const MaxShards = 256

// ParseShard reads such as 2/8.
func ParseShard(text string) (shard Shard, err error) {
	_, err = fmt.Sscanf(strings.TrimSpace(text)+"\n", "%d/%d\n", &shard.Index, &shard.Of)
	if err != nil || shard.Index < 1 || shard.Index > shard.Of || shard.Of > MaxShards {
		return Shard{}, fmt.Errorf("a shard is written as 2/8, for the second of eight, with at most %d; not %q", MaxShards, text)
	}
	return shard, nil
}

// has goes by a script's text, on which jobs agree even if they have learnt differently.
func (s Shard) has(text string) bool {
	of := uint64(cmp.Or(s.Of, 1))
	return hash(text)>>8%of == uint64(cmp.Or(s.Index, 1)-1)
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // it never fails
	return h.Sum64()
}
