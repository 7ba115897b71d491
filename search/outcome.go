package search

import (
	"fmt"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/script"
)

// Messages counts a client's requests and replies.
type Messages map[script.Way]int

// Outcome is all that a search learns from a play.
type Outcome struct {
	// Failed says that a check which gates has failed, and Whole that every step happened.
	Failed, Whole bool
	// ByStep has the messages of client a during each step, and AfterHit those between
	// the last fault on a message and the ending.
	ByStep   []Messages
	AfterHit Messages
	// Features stand for the pairs of things that clients did in a row.
	Features []uint64
	// Margin is the least time from a loss notice to the next grant, or nil.
	Margin *time.Duration
}

// since adds up the messages from a step on, counted from 0.
func (o Outcome) since(step int) Messages {
	total := Messages{}
	for _, messages := range o.ByStep[min(step, len(o.ByStep)):] {
		total[script.Out] += messages[script.Out]
		total[script.In] += messages[script.In]
	}
	return total
}

// Read finds the outcome in a play's history.
func Read(header history.Header, events []history.Event, failed bool) Outcome {
	o := Outcome{Failed: failed, Whole: true, AfterHit: Messages{}, Margin: margin(events)}
	victim, ending := slices.Index(header.Trial.Clients, "a"), false
	last := map[int]string{}
	for _, e := range events {
		switch {
		case e.Op == history.Step && e.Type == history.Fail:
			o.Whole = false
		case e.Op == history.Step:
			if ending = e.Detail.Step > len(header.Trial.Script); !ending {
				o.ByStep = append(o.ByStep, Messages{})
			}
		case e.Op == history.Fault && e.Type == history.Invoke:
			o.AfterHit = Messages{}
		case e.Op == history.Wire && e.Worker == victim && !ending && len(o.ByStep) > 0 && e.Detail.Wire.Fate == "":
			way := map[bool]script.Way{false: script.Out, true: script.In}[e.Detail.Wire.Reply]
			o.ByStep[len(o.ByStep)-1][way]++
			o.AfterHit[way]++
		}
		if deed := deedOf(e); deed != "" {
			o.Features = append(o.Features, hash(last[e.Worker]+" "+deed))
			last[e.Worker] = deed
		}
	}
	slices.Sort(o.Features)
	o.Features = slices.Compact(o.Features)
	return o
}

// deedOf names what a client did, or is empty for other events.
func deedOf(e history.Event) string {
	switch e.Op {
	case history.Wire:
		m := e.Detail.Wire
		return fmt.Sprint(m.Name, m.Reply, m.Fate, min(m.Connection, 4))
	case history.Acquire, history.Release, history.Lost, history.Freeze, history.Crash:
		return e.Op.String() + e.Type.String()
	}
	return ""
}

// margin counts only a key that moved on by itself, before its holder's release had returned.
func margin(events []history.Event) (least *time.Duration) {
	told := map[string]history.Event{}
	for _, e := range events {
		notice, lost := told[e.Key]
		switch {
		case e.Op == history.Lost:
			told[e.Key] = e
		case lost && e.Op == history.Release && e.Type == history.OK && e.Worker == notice.Worker:
			delete(told, e.Key)
		case lost && e.Op == history.Acquire && e.Type == history.OK:
			if gap := time.Duration(e.Time - notice.Time); e.Worker != notice.Worker && (least == nil || gap < *least) {
				least = &gap
			}
			delete(told, e.Key)
		}
	}
	return least
}
