package jepsen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lockbench/history"
)

// Fault is something that the nemesis did.
type Fault struct {
	Kind string
	// Start and End are places in Events. End is Never if it was not healed.
	Start, End int
}

// healers gives the verbs that undo a verb which begins a fault. What follows a
// verb, as in kill-pd and start-pd, says what it applies to.
var healers = map[string][]string{
	"start":     {"stop", "heal"},
	"partition": {"stop", "heal"},
	"kill":      {"start", "restart"},
	"pause":     {"resume"},
	"bump":      {"reset"},
	"strobe":    {"reset"},
	// Damage to files is never healed. It ends with the action.
	"bitflip":  nil,
	"truncate": nil,
}

// maxInForce keeps the list of faults short that a nemesis never heals.
const maxInForce = 64

var startsAll = regexp.MustCompile(`(?i)(?::value[\s,]+:|"value"\s*:\s*")all\b`)

// nemesis tells faults from heals. Jepsen has no rule for that, only customs.
type nemesis struct {
	faults  []Fault
	inForce []action
	seen    map[string]bool
	// ended are the faults whose end is in no event yet. An event has room for one.
	ended []*history.Detail
	// under is the action of which only the first entry has come. Each has two.
	under string
}

type action struct {
	verb, object string
	detail       *history.Detail
	fault        int
}

func newNemesis() nemesis { return nemesis{seen: map[string]bool{}} }

// act makes an entry of the nemesis a Fault if one begins or ends there, and otherwise a Tick.
func (n *nemesis) act(e *history.Event, position int, f string, entry []byte) {
	e.Worker, e.Op, e.Type = history.NoWorker, history.Tick, history.Info
	verb, object, _ := strings.Cut(f, "-")
	second := n.under == f
	if n.under, n.seen[f] = f, true; second {
		n.under = ""
	}
	healed := false
	n.inForce = slices.DeleteFunc(n.inForce, func(a action) bool {
		if !a.healedBy(verb, object) {
			return false
		}
		healed = healed || healers[a.verb] != nil
		n.faults[a.fault].End, n.ended = position, append(n.ended, a.detail)
		return true
	})
	_, harms := healers[verb]
	again := slices.ContainsFunc(n.inForce, func(a action) bool { return a.verb == verb && a.object == object })
	if !harms || healed || second || again || len(n.inForce) == maxInForce || verb == "start" && n.restarts(f, entry) {
		if len(n.ended) > 0 {
			e.Op, e.Type, e.Detail, n.ended = history.Fault, history.OK, n.ended[0], n.ended[1:]
		}
		return
	}
	kind := f
	if verb == "start" {
		kind = cmp.Or(object, "nemesis")
	}
	detail := &history.Detail{Fault: &history.FaultDetail{ID: position, Kind: kind}}
	n.inForce = append(n.inForce, action{verb, object, detail, len(n.faults)})
	n.faults = append(n.faults, Fault{Kind: kind, Start: position, End: Never})
	e.Op, e.Type, e.Detail = history.Fault, history.Invoke, detail
}

func (a action) healedBy(verb, object string) bool {
	switch {
	case healers[a.verb] == nil:
		return true
	case !slices.Contains(healers[a.verb], verb):
		return false
	case a.verb == "kill":
		return object == a.object || verb == "restart" && object == ""
	}
	return strings.HasPrefix(a.object, object) || a.verb == object || verb == "heal"
}

// restarts says whether a start is one of servers, although none is down. The
// combined nemesis ends every test with one.
func (n *nemesis) restarts(f string, entry []byte) bool {
	killed := n.seen["kill"+strings.TrimPrefix(f, "start")]
	return f == "start" && (startsAll.Match(entry) || killed && !n.seen["stop"]) || f != "start" && killed
}
