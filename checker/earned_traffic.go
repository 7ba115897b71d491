package checker

import (
	"fmt"
	"time"

	"lockbench/history"
	"lockbench/history/track"
)

const noTrafficReached = "no traffic reached the servers"

// usage is what one client was granted, and what its own link carried.
type usage struct {
	worker int // any that was granted a key
	// takeovers are the grants of a key that another client held last.
	grants, takeovers, messages int64
}

// bypassed says that its grants cannot have come through its link. No client can
// know by itself that another has let go, but messages may be counted together.
func (u usage) bypassed() bool { return u.grants > 0 && u.messages == 0 || 2*u.messages < u.takeovers }

// needOwnLinks wants each client's grants to have come from the servers, through its
// own link. Otherwise the faults missed it, however well they were confirmed.
func needOwnLinks(s *scope) func() []string {
	var clients track.Table[usage]
	var requests int64
	if !s.watchTraffic(func(e stretch) {
		requests += e.Requests
		clients.At(s.Trial.ClientOf(e.worker)).messages += e.Requests + e.Replies
	}) {
		return nil
	}
	var last track.Table[*usage] // of each key's last holder
	s.Watch(track.Watcher{Granted: func(g track.Grant) {
		u, before := clients.At(s.Trial.ClientOf(g.Owner)), last.At(g.Key.Index)
		if u.worker, u.grants = g.Owner, u.grants+1; *before != nil && *before != u {
			u.takeovers++
		}
		*before = u
	}})
	return func() []string {
		for _, u := range clients {
			switch {
			case u == nil || !u.bypassed() || s.Ending == nil: // the last stretch comes just before the end
			case requests == 0:
				return []string{noTrafficReached + ": the clients did not use the endpoints that they were given"}
			default:
				carried := "nothing"
				if u.messages > 0 {
					carried = fmt.Sprintf("only %d messages", u.messages)
				}
				return []string{fmt.Sprintf("%s was granted keys %d times while its own link carried %s, so faults could miss it: "+
					"each client needs a connection of its own, to the endpoints that it is given", s.who(u.worker), u.grants, carried)}
			}
		}
		return nil
	}
}

// ownRequests is the most that the harness's own questions add to the servers' count
// of requests, each second and once more for the reading.
const ownRequests = 30

// needCountedRequests wants the servers' counters to have risen with the grants, where
// no link counts. It speaks only if they counted no more than the harness may have sent,
// and too little for the grants. How the user's own servers count is not known.
func needCountedRequests(s *scope) func() []string {
	if s.Trial == nil || s.Trial.TrafficNS > 0 || s.Trial.Setup.Runtime == "connect" {
		return nil
	}
	var last *history.Reading
	var lastAt, grantsSince int64
	var holders track.Table[int]    // the last client of each key
	var requests, grants, own int64 // between readings that can be subtracted
	s.Watch(track.Watcher{
		Granted: func(g track.Grant) {
			// Threads may pass a key among themselves, and a holder enter again, with no request.
			client, before := s.Trial.ClientOf(g.Owner), holders.At(g.Key.Index)
			if *before != client || s.Trial.Sharing == nil && !s.model.Nests {
				grantsSince++
			}
			*before = client
		},
		Noted: func(e *history.Event) {
			if e.Detail == nil || e.Detail.Counters == nil || e.Detail.Counters.Requests == nil {
				return
			}
			now := *e.Detail.Counters
			if last != nil && last.Series == now.Series && *now.Requests >= *last.Requests {
				requests += int64(*now.Requests - *last.Requests)
				grants += max(0, grantsSince-int64(s.Trial.Workers)) // each may have asked before the reading
				own += ownRequests * (1 + (s.Now.Time-lastAt)/int64(time.Second))
			}
			last, lastAt, grantsSince = &now, s.Now.Time, 0
		},
	})
	return func() []string {
		return lacking(requests <= own && 2*requests < grants,
			fmt.Sprintf("%s: they counted %d requests, the harness's own included, during %d grants or more", noTrafficReached, requests, grants))
	}
}
