package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/history"
)

const millisecond = int64(time.Millisecond)

// judged is a history with the checker's report on it.
type judged struct {
	header history.Header
	events []history.Event
	report checker.Report
}

func (j judged) causes() []Cause { return Of(j.header, j.events, j.report) }

// kinds lists the causes of checks that gate, as check:kind.
func (j judged) kinds() string {
	var kinds []string
	for _, c := range j.causes() {
		if j.report.Checks[c.Check].Gates {
			kinds = append(kinds, c.Check+":"+c.Kind)
		}
	}
	return strings.Join(kinds, " ")
}

var calls = map[string][]history.Event{
	"ask":     {{Op: history.Acquire, Type: history.Invoke}},
	"grant":   {{Op: history.Acquire, Type: history.OK}},
	"take":    {{Op: history.Acquire, Type: history.Invoke}, {Op: history.Acquire, Type: history.OK}},
	"error":   {{Op: history.Acquire, Type: history.Info}},
	"retry":   {{Op: history.Acquire, Type: history.Info}, {Op: history.Acquire, Type: history.Invoke, Waited: 1}},
	"free":    {{Op: history.Release, Type: history.Invoke}, {Op: history.Release, Type: history.OK}},
	"release": {{Op: history.Release, Type: history.Invoke}},
	"done":    {{Op: history.Release, Type: history.OK}},
	"failed":  {{Op: history.Release, Type: history.Info}},
	"lost":    {{Op: history.Lost, Type: history.Info}},
	"crash":   {{Op: history.Crash, Type: history.Info}},
	"freeze":  {{Op: history.Freeze, Type: history.Invoke}},
	"thaw":    {{Op: history.Freeze, Type: history.OK}},
}

// tell judges a story with a lease of a second. Its parts, in any order, are
//
//	TIME CLIENT CALL [TOKEN|KEY]
//	FROM-TO CLIENT hears                a reply every 100 ms, on a new connection
//	FROM-TO CLIENT|servers FAULT [request|reply]
//
// with times in milliseconds. It ends at 6000.
func tell(t *testing.T, story string, options checker.Options) judged {
	t.Helper()
	j := judged{header: history.Header{Trial: &history.Trial{
		Workers: 3, Clients: []string{"a", "b", "c"}, LeaseNS: 1000 * millisecond,
	}}}
	for id, part := range strings.Split(story, ";") {
		j.events = append(j.events, eventsOf(id, append(strings.Fields(part), ""))...)
	}
	for at := int64(0); at < 6000; at += 100 {
		j.events = append(j.events, history.Event{Time: at, Worker: history.NoWorker, Op: history.Tick, Type: history.Info})
	}
	j.events = append(j.events, history.Event{Time: 6000, Worker: history.NoWorker, Op: history.End, Type: history.OK})
	slices.SortStableFunc(j.events, func(a, b history.Event) int { return cmp.Compare(a.Time, b.Time) })
	for i := range j.events {
		j.events[i].Time, j.events[i].Line = j.events[i].Time*millisecond, i+2
	}
	judge, err := checker.New(j.header, options)
	if err != nil {
		t.Fatal(err)
	}
	judge.Feed(j.events)
	j.report = judge.Finish()
	return j
}

func eventsOf(id int, words []string) (events []history.Event) {
	var from, to int64
	_, _ = fmt.Sscanf(words[0], "%d-%d", &from, &to) // a call has no second time
	worker, verb, extra := int(words[1][0]-'a'), words[2], words[3]
	wire := func(at int64, m history.Message) {
		e := history.Event{Time: at, Worker: worker, Op: history.Wire, Type: history.Info}
		e.Detail = &history.Detail{Wire: &m}
		events = append(events, e)
	}
	for _, e := range calls[verb] {
		e.Time, e.Worker = from, worker
		if e.Token, _ = strconv.ParseUint(extra, 10, 64); e.Token == 0 {
			e.Key = extra
		}
		events = append(events, e)
	}
	switch {
	case events != nil:
	case verb == "hears":
		for at := from; at <= to; at += 100 {
			wire(at, history.Message{Reply: true, Connection: id})
		}
	default:
		f := &history.FaultDetail{ID: id, Target: words[1]}
		if f.Kind, f.Shape, _ = strings.Cut(verb, ":"); words[1] != "servers" {
			f.Target = fmt.Sprint("worker ", worker)
		}
		e := history.Event{Time: from, Worker: history.NoWorker, Op: history.Fault, Type: history.Invoke}
		e.Detail = &history.Detail{Fault: f}
		events = append(events, e)
		if extra != "" {
			f.Step = extra + " 1"
		}
		if extra != "" && verb == "delay" {
			wire(from, history.Message{Reply: extra == "reply", Connection: id, Fate: history.Held})
			wire(to, history.Message{Reply: extra == "reply", Connection: id})
		}
		e.Time, e.Type = to, history.OK
		events = append(events, e)
	}
	return events
}
