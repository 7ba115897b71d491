// Package track is the one state machine that pairs a history's events into
// waits, holds and disturbances. It judges nothing and measures nothing: checks
// and figures watch it. Its memory grows with the workers and the keys, and not
// with the length of the history.
package track

import (
	"math"
	"time"

	"lockbench/history"
)

// LongAgo is before every event and Never after, with room to subtract them.
const (
	LongAgo = math.MinInt64 / 4
	Never   = math.MaxInt64 / 2
)

const (
	tickInterval = int64(100 * time.Millisecond)
	// longestSilence is well beyond the time between a trial's ticks.
	longestSilence = int64(500 * time.Millisecond)
)

// Stamp is when and where an event was recorded.
type Stamp struct {
	Time int64
	Line int
	File uint16
}

// Key is one lock.
type Key struct {
	Name string
	// Index counts the keys from 0, in the order in which they appear.
	Index int
	// Holds are those that are open, in no order. Claims has the same ones.
	Holds  []*Hold
	Claims []history.Claim
	// Asking counts the acquires that are under way.
	Asking int

	oldest, newest *Wait
}

// Rules say how to read the events of a kind of lock.
type Rules struct {
	// Nests says that a second grant to a holder is a further hold. Otherwise it
	// means that the end of the first is missing.
	Nests bool
	// HasModes says that the mode of an event counts.
	HasModes bool
	// Permits are those of a semaphore, and Elects says that holders are leaders.
	Permits int
	Elects  bool
}

// Tracker follows one history. It is not safe for concurrent use.
type Tracker struct {
	// Trial is nil in a history that users wrote.
	Trial *history.Trial
	// Now is the event in hand, and Start the time of the first.
	Now   Stamp
	Start int64
	// HasInvokes says that the history tells when workers asked.
	HasInvokes bool
	// Ending is the End event, once it has come.
	Ending *history.Event
	// AfterEnd is the first event of a worker's that followed a trial's End, and
	// Unpaired the first outcome that had no invoke.
	AfterEnd, Unpaired *history.Event

	// Rules are those that it was made with.
	Rules Rules

	load       history.Load
	hooks      hooks
	tickedAt   int64
	fileStarts []int64
	keys       map[string]*Key
	workers    []*worker
	disturbances

	// The last time with no events that was longer than a trial's ticks allow.
	silentFrom, silentTo int64
}

// New returns a tracker for the history that begins with this header.
func New(header history.Header, rules Rules) *Tracker {
	t := &Tracker{Trial: header.Trial, Rules: rules, tickedAt: LongAgo, keys: map[string]*Key{}, disturbances: newDisturbances()}
	if t.Trial != nil {
		t.load = t.Trial.Load
	}
	return t
}

// Keys is how many keys the events have named.
func (t *Tracker) Keys() int { return len(t.keys) }

// FileStart is the time of the first event of one of the files that are merged.
func (t *Tracker) FileStart(file uint16) int64 { return t.fileStarts[file] }

// IsProbe tells the fresh clients that come after the measured part of a trial.
func (t *Tracker) IsProbe(worker int) bool { return t.Trial != nil && worker >= t.Trial.Workers }

// Feed takes the next events, in time order. It does not keep the slice.
func (t *Tracker) Feed(events []history.Event) {
	for i := range events {
		e := &events[i]
		t.advance(e)
		switch {
		case e.Op > history.Freeze:
			t.onTrialEvent(e)
		case e.Worker >= 0:
			t.onWorkerEvent(t.worker(e.Worker), e)
		}
	}
}

func (t *Tracker) advance(e *history.Event) {
	if len(t.fileStarts) == 0 {
		t.Start, t.Now.Time = e.Time, e.Time
	}
	if e.Time-t.Now.Time > longestSilence {
		t.silentFrom, t.silentTo = t.Now.Time, e.Time
	}
	t.Now = Stamp{max(t.Now.Time, e.Time), e.Line, e.File}
	for int(e.File) >= len(t.fileStarts) {
		t.fileStarts = append(t.fileStarts, Never)
	}
	t.fileStarts[e.File] = min(t.fileStarts[e.File], e.Time)
	if e.Op == history.Stall {
		// Before the tick, at which the stall may be asked about.
		t.stall(e.Waited)
	}
	if t.Now.Time-t.tickedAt >= tickInterval {
		t.tickedAt = t.Now.Time
		t.hooks.ticked.call(t.Now)
	}
}

func (t *Tracker) onWorkerEvent(w *worker, e *history.Event) {
	if t.Ending != nil && t.Trial != nil {
		keepFirst(&t.AfterEnd, e)
	}
	switch e.Op {
	case history.Acquire:
		t.acquire(t.caller(w, e.Key), e)
	case history.Release:
		t.release(t.caller(w, e.Key), e)
	case history.Lost:
		t.lose(t.caller(w, e.Key))
	case history.Observe:
		if e.Detail != nil && e.Detail.Leader != nil {
			t.hooks.observed.call(Observation{Observer: w.number, Leader: *e.Detail.Leader, Key: t.key(e.Key)})
		}
	case history.Crash:
		t.crash(w)
	case history.Freeze:
		if e.Type == history.Invoke {
			t.freeze(w)
		} else {
			t.thaw(w, true)
		}
	}
	w.seen = true
}

func (t *Tracker) onTrialEvent(e *history.Event) {
	switch e.Op {
	case history.Fault:
		t.fault(e)
	case history.Steer:
		t.steer(e.Type == history.Invoke)
	case history.Election:
		t.instant(&Disturbance{Op: history.Election, Worker: history.NoWorker})
	case history.Measure, history.Counters, history.Traffic, history.Step:
		t.hooks.noted.call(e)
	case history.End:
		if t.Ending == nil || e.Type != history.OK {
			t.Ending = new(*e)
		}
		if t.Trial == nil { // another program's events may follow
			t.endHolds(HistoryEnded)
		}
	}
}

func keepFirst(first **history.Event, e *history.Event) {
	if *first == nil {
		*first = new(*e)
	}
}

// Finish ends all that is under way. Call it once, last. In an application's
// log, from which events may be missing, a hold that is open may have ended unseen.
func (t *Tracker) Finish(isLog bool) {
	t.hooks.finishing.call(t.Now)
	for _, w := range t.workers {
		t.abandonCalls(w)
	}
	how := HistoryEnded
	if isLog {
		how = Unlogged
	}
	// These holds outlast the history, so its last grant does not merely touch them.
	t.Now.Time++
	t.endHolds(how)
	t.Now.Time--
}
