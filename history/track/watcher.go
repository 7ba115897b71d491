package track

import "lockbench/history"

// Watcher is told what the events amount to. Any of its functions may be nil.
//
// Each is called just before the change reaches the Key and the Tracker. So in
// Granted, the key's holds are those that the new one joins, and in Ended they
// still include the one that ends. A Hold or a Disturbance may be kept, and goes on
// being filled in. A Wait or an Event is valid only during the call.
type Watcher struct {
	// Asked is an attempt beginning, and Denied one ending with no grant.
	Asked, Denied func(*Wait)
	// GaveUp is a wait ending with no grant. If it is Asking, its call never returned.
	GaveUp func(*Wait)
	// Granted is a hold beginning, and Ended one ending.
	Granted func(Grant)
	Ended   func(*Hold)
	// Strayed is a release or a loss notice with no grant before it.
	Strayed func(Stray)
	// Released is the outcome of a release, or its being left without one.
	Released func(Release)
	// Observed is a worker learning who leads.
	Observed func(Observation)
	// Disturbed is a disturbance beginning, and Calmed one ending. One that is
	// recorded as a single event is shown only to Disturbed, and has ended.
	Disturbed, Calmed func(*Disturbance)
	// Noted is a Measure, Counters, Traffic or Step event, which need no pairing.
	Noted func(*history.Event)
	// Ticked comes before an event, at most ten times in a second of the history.
	Ticked func(Stamp)
	// Finishing comes at the end, before what is under way is given up and ended.
	Finishing func(Stamp)
}

// Observation is a worker learning who leads an election.
type Observation struct {
	Observer, Leader int
	Key              *Key
}

// hook is the watchers of one kind of change. An event costs nothing for the others.
type hook[T any] []func(T)

func (h *hook[T]) add(watch func(T)) {
	if watch != nil {
		*h = append(*h, watch)
	}
}

func (h hook[T]) call(change T) {
	for _, watch := range h {
		watch(change)
	}
}

type hooks struct {
	asked, denied, gaveUp hook[*Wait]
	granted               hook[Grant]
	ended                 hook[*Hold]
	strayed               hook[Stray]
	released              hook[Release]
	observed              hook[Observation]
	disturbed, calmed     hook[*Disturbance]
	noted                 hook[*history.Event]
	ticked, finishing     hook[Stamp]
}

// Watch adds a watcher. They are called in the order in which they were added.
func (t *Tracker) Watch(w Watcher) {
	h := &t.hooks
	h.asked.add(w.Asked)
	h.denied.add(w.Denied)
	h.gaveUp.add(w.GaveUp)
	h.granted.add(w.Granted)
	h.ended.add(w.Ended)
	h.strayed.add(w.Strayed)
	h.released.add(w.Released)
	h.observed.add(w.Observed)
	h.disturbed.add(w.Disturbed)
	h.calmed.add(w.Calmed)
	h.noted.add(w.Noted)
	h.ticked.add(w.Ticked)
	h.finishing.add(w.Finishing)
}

// Table keeps a watcher's own state for each key, by its Index, or for each worker.
type Table[T any] []*T

// At returns an entry, which starts as the zero value.
func (t *Table[T]) At(index int) *T {
	if index < len(*t) && (*t)[index] != nil {
		return (*t)[index]
	}
	return t.add(index)
}

func (t *Table[T]) add(index int) *T {
	for index >= len(*t) {
		*t = append(*t, nil)
	}
	(*t)[index] = new(T)
	return (*t)[index]
}
