package lanes

import (
	"sync"
	"time"

	"lockbench/cluster"
	"lockbench/history"
	"lockbench/link"
)

// mostMessages keeps a poller from filling a history with them.
const mostMessages = 2000

// log is one lane's history, in memory.
type log struct {
	start    time.Time
	sessions sessions

	mu       sync.Mutex
	events   []history.Event
	messages int
	ended    bool
}

func newLog() *log { return &log{start: time.Now(), events: make([]history.Event, 0, 256)} }

func (l *log) Now() int64 { return int64(time.Since(l.start)) }

func (l *log) Record(e history.Event) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Time, e.Line = l.Now(), len(l.events)+2 // after the header
	if e.Op == history.Wire && e.Detail.Wire.Fate == "" {
		if l.messages++; l.messages > mostMessages {
			return e.Time
		}
	}
	if !l.ended {
		l.events, l.ended = append(l.events, e), e.Op == history.End
	}
	return e.Time
}

// since returns the events from that place on, which will not change.
func (l *log) since(first int) []history.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.events[first:]
}

var fates = [...]history.Fate{link.Held: history.Held, link.Dropped: history.Dropped}

// tap records the messages of a worker's link.
func (l *log) tap(worker int, on *link.Link, service cluster.Service, nodes []cluster.Node) {
	namer, names := service.(cluster.Namer)
	granter, grants := service.(cluster.SessionNamer)
	on.Watch(func(m link.Message) {
		if grants && m.Direction == link.Replies {
			l.sessions.note(worker, granter.Session(m.Bytes))
		}
		message := &history.Message{
			Reply: m.Direction == link.Replies, Node: nodes[m.Route].Name, Connection: m.Connection, Fate: fates[m.Fate],
		}
		if names {
			message.Name = namer.Name(m.Bytes, message.Reply)
		}
		l.Record(history.Event{Worker: worker, Op: history.Wire, Type: history.Info, Detail: &history.Detail{Wire: message}})
	})
}

// logs passes stalls and ticks on to every lane that is running.
type logs struct {
	onStall func(time.Duration)

	mu   sync.Mutex
	open map[*log]bool
}

var epoch = time.Now()

func (l *logs) Now() int64 { return int64(time.Since(epoch)) }

func (l *logs) Record(e history.Event) int64 {
	if e.Op == history.Stall {
		l.onStall(time.Duration(e.Waited))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for lane := range l.open {
		e := e
		e.Waited = min(e.Waited, lane.Now())
		lane.Record(e)
	}
	return l.Now()
}

// add lists a log until remove is called.
func (l *logs) add(lane *log) (remove func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[*log]bool{}
	}
	l.open[lane] = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, lane)
	}
}
