package calls

import (
	"encoding/binary"
	"slices"

	"lockbench/checker/model"
)

// world is one way in which the calls so far may have taken effect. It is never changed.
type world struct {
	lock
	// early lists the calls that are still open and have taken effect, sorted.
	early []int
	// used counts, by pool, the unknown calls that have taken effect.
	used []int32
	last *trail
}

// trail is the order that led to a world, from its end.
type trail struct {
	call, owner int
	before      *trail
}

// pool names unknown calls that can stand in for each other, once they are invoked.
type pool struct {
	action model.Action
	owner  int
}

func (w *world) took(call int) bool {
	_, found := slices.BinarySearch(w.early, call)
	return found
}

// thrifty says whether w has every unknown call left that other has.
func (w *world) thrifty(other *world) bool {
	for i, n := range w.used {
		if n > other.used[i] {
			return false
		}
	}
	return true
}

// worlds is a set. Of two that are alike but for the unknown calls that they have
// left, it keeps the one that has more: that one can do all that the other can.
type worlds struct {
	search *search
	places map[string]int
	alike  [][]*world
	key    []byte
}

func (s *search) newWorlds() *worlds { return &worlds{search: s, places: map[string]int{}} }

// add reports whether the world brings anything new.
func (ws *worlds) add(w *world) bool {
	key := binary.AppendUvarint(ws.key[:0], w.Fence)
	if key = append(key, 0); w.blind {
		key[len(key)-1] = 1
	}
	key = binary.AppendUvarint(key, uint64(len(w.Held)))
	for _, claim := range w.Held {
		key = binary.AppendUvarint(key, uint64(claim.Owner))
	}
	for _, call := range w.early {
		key = binary.AppendUvarint(key, uint64(call))
	}
	ws.key = key
	at, known := ws.places[string(key)]
	if !known {
		ws.places[string(key)], ws.alike = len(ws.alike), append(ws.alike, []*world{w})
		return true
	}
	ws.search.spend(len(ws.alike[at]) * (1 + len(w.used)/wordsPerStep))
	if slices.ContainsFunc(ws.alike[at], func(other *world) bool { return other.thrifty(w) }) {
		return false
	}
	ws.alike[at] = append(slices.DeleteFunc(ws.alike[at], w.thrifty), w)
	return true
}

func (ws *worlds) list() []*world { return slices.Concat(ws.alike...) }

// take lets one call take effect, and returns nil if that is illegal.
func (s *search) take(w *world, call, owner int) *world {
	if w == nil || !s.spend(1+len(w.Held)/wordsPerStep) {
		return nil
	}
	c := s.calls[call]
	c.Owner = owner
	legal, next := s.rules.apply(w.lock, c)
	if !legal {
		return nil
	}
	return &world{next, w.early, w.used, &trail{call, owner, w.last}}
}

// spare returns a pool that has an unknown call left for an owner, or -1.
func (s *search) spare(w *world, action model.Action, owner int) int {
	for _, from := range [...]pool{{action, owner}, {action, anyone}} {
		if at, exists := s.pools[from]; exists {
			if left := s.pooled[at][w.used[at]:]; len(left) > 0 && s.calls[left[0]].Invoked < s.now {
				return at
			}
		}
	}
	return -1
}

// takeUnknown lets such a call take effect, and returns nil if none can.
func (s *search) takeUnknown(w *world, action model.Action, owner int) *world {
	if w == nil {
		return nil
	}
	at := s.spare(w, action, owner)
	if at < 0 {
		return nil
	}
	if w = s.take(w, s.pooled[at][w.used[at]], owner); w != nil {
		s.spend(len(w.used) / wordsPerStep)
		w.used = slices.Clone(w.used)
		w.used[at]++
	}
	return w
}

// ways finds the worlds in which a known call has just taken effect. An unknown call
// has no deadline, so it goes first only where it could not as well come later:
// releases that make room, and then one acquire by the same owner.
func (s *search) ways(w *world, call int, found func(*world)) {
	c := s.calls[call]
	direct := s.take(w, call, c.Owner)
	if direct != nil {
		found(direct)
	}
	var entered *world
	if direct == nil || s.rules.fenced { // a fence tells a re-entry from a new hold
		entered = s.take(s.takeUnknown(w, model.Acquire, c.Owner), call, c.Owner)
	}
	if entered != nil {
		if later := s.takeUnknown(direct, model.Acquire, c.Owner); later == nil || !later.equal(entered.lock) {
			found(entered)
		}
	}
	hidesFence := s.rules.fenced && c.Action == model.Acquire && c.Token == 0
	if (direct != nil || entered != nil) && !hidesFence {
		return
	}
	if c.Action == model.Release && s.spare(w, model.Acquire, c.Owner) < 0 {
		return // room is of no use to it
	}
	for i, holder := range w.Held {
		if i > 0 && holder == w.Held[i-1] {
			continue
		}
		if freed := s.takeUnknown(w, model.Release, holder.Owner); freed != nil {
			s.ways(freed, call, found)
		}
	}
}
