package checker

import (
	"lockbench/history"
	"lockbench/history/track"
)

const noTraffic = "the history does not record the clients' traffic"

// stretch is one Traffic event.
type stretch struct {
	history.Exchange
	worker int
	from   int64
	to     track.Stamp
}

// watchTraffic shows each stretch to see, and says whether the history promises any.
func (s *scope) watchTraffic(see func(stretch)) (recorded bool) {
	if s.Trial == nil || s.Trial.TrafficNS <= 0 {
		return false
	}
	s.Watch(track.Watcher{Noted: func(e *history.Event) {
		if e.Op == history.Traffic && e.Worker >= 0 && e.Detail != nil && e.Detail.Traffic != nil {
			see(stretch{*e.Detail.Traffic, e.Worker, s.Now.Time - e.Waited, s.Now})
		}
	}})
	return true
}

// serversAiled says whether the servers themselves were hit in some time. They may
// then answer promptly, and only to refuse.
func (s *scope) serversAiled(from, to int64) bool {
	for range s.During(history.Election, from, to) {
		return true
	}
	for d := range s.During(history.Fault, from, to) {
		if d.Fault.HitsServers() {
			return true
		}
	}
	return false
}
