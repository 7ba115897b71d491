// Package search chooses the scripts to play on a lock, and shrinks those that fail.
// It is pure: it sees only outcomes, and knows no recipe, library or server.
//
// It learns which messages each situation takes (situations.go), and enumerates a fault on
// each, or on its client, with what may follow (enumerate.go, sequels.go) and what may have
// gone before (pasts.go). Beside those go long scripts (long.go), longer lines (lines.go),
// faults on servers (servers.go), and scripts that are made up from feedback (explore.go).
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
	// Shares is the same for scripts that one fault on a process can serve, and is
	// empty for those with no such fault.
	Shares func(script.Script) string
}

// Track is a part of the enumeration, which can be played beside the others.
type Track int

// The tracks. Those that hit messages first play what shows them.
const (
	OnMessages Track = iota
	Long
	OnClients
	OnRecoveries
	OnServers
	// OnFirstCalls hits servers too, and hands out one script at a time.
	OnFirstCalls
)

// Tracks lists them all.
var Tracks = []Track{OnMessages, Long, OnClients, OnRecoveries, OnServers, OnFirstCalls}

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

	// learnt has the outcomes of the scripts that show messages, by their text.
	learnt map[string]Outcome
	tracks map[Track][]script.Script
	// learning has the situations of the tracks that have yet to be planned.
	learning map[Track][]situation
	// owed has the enumerated scripts that have yet to be played, and tried all so far.
	owed, tried map[string]bool
	coverage    map[string]*Coverage
	explorer
}

// New returns a search that has learnt nothing.
func New(config Config) *Search {
	s := &Search{
		Config: config, random: rand.New(rand.NewPCG(uint64(config.Seed), uint64(config.Shard.Index))),
		learnt: map[string]Outcome{}, tracks: map[Track][]script.Script{},
		learning: map[Track][]situation{OnMessages: situations, OnRecoveries: recoveries},
		owed:     map[string]bool{}, tried: map[string]bool{}, coverage: map[string]*Coverage{},
		explorer: explorer{features: map[uint64]bool{}},
	}
	s.longHolds = s.Allows(steps("a acquire; a hold 2").script())
	for _, track := range Tracks {
		var scripts []script.Script
		for _, at := range s.learning[track] {
			next := at.learning(track == OnRecoveries)
			scripts, s.learnt[text(next)] = append(scripts, next), Outcome{}
		}
		s.plan(track, scripts, func(script.Script) bool { return true })
	}
	s.plan(Long, longScripts(s.Lease), s.inShard)
	s.plan(OnClients, s.order(blowScripts()), s.inShard)
	s.plan(OnServers, s.serverScripts(), func(played script.Script) bool { return s.Shard.has(firstOnServers(played)) })
	s.plan(OnFirstCalls, firstCallScripts(), s.inShard)
	return s
}

// Owed returns the scripts of a track that have not been observed. Once those have been,
// there may be more.
func (s *Search) Owed(track Track) []script.Script {
	owed := slices.DeleteFunc(slices.Clone(s.tracks[track]), func(played script.Script) bool { return !s.owed[text(played)] })
	if among, learning := s.learning[track]; learning && len(owed) == 0 {
		delete(s.learning, track)
		s.plan(track, s.order(s.messageScripts(among, track == OnRecoveries)), s.inShard)
		return s.Owed(track)
	}
	if track == OnFirstCalls {
		return owed[:min(len(owed), 1)]
	}
	return owed
}

// order is a weighted shuffle, so that the first scripts already differ in every dimension.
// Those that share a fault on a process draw one lot, as they are played together.
func (s *Search) order(drafts []ranked) (scripts []script.Script) {
	type lot struct {
		script.Script
		place float64
	}
	var lots []lot
	for _, d := range drafts {
		random := rand.New(rand.NewPCG(uint64(s.Seed), hash(cmp.Or(s.Shares(d.script()), text(d.script())))))
		lots = append(lots, lot{d.script(), random.ExpFloat64() / d.weight})
	}
	slices.SortStableFunc(lots, func(a, b lot) int { return cmp.Compare(a.place, b.place) })
	for _, l := range lots {
		scripts = append(scripts, l.Script)
	}
	return scripts
}

func (s *Search) plan(track Track, scripts []script.Script, ours func(script.Script) bool) {
	for _, next := range scripts {
		if !s.isNew(next) || !ours(next) {
			continue
		}
		s.tracks[track], s.owed[text(next)] = append(s.tracks[track], next), true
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
	if _, shows := s.learnt[name]; shows {
		s.learnt[name] = outcome
	}
	s.feed(played, outcome)
}

// Progress says how many scripts have been enumerated so far, and how many are still owed.
func (s *Search) Progress() (planned, owed int) {
	for _, scripts := range s.tracks {
		planned += len(scripts)
	}
	return planned, len(s.owed)
}

// Done says whether everything has been enumerated and played.
func (s *Search) Done() bool { return len(s.learning) == 0 && len(s.owed) == 0 }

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
