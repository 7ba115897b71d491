package lanes

import (
	"context"
	"slices"
	"sync"
	"time"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/internal/parallel"
	"lockbench/internal/stacks"
	"lockbench/rig"
)

// stacksTimeout is how long a driver may take to tell them.
const stacksTimeout = 2 * time.Second

// Unclosed counts the plays whose clients did not close in time, and were left behind.
func (l *Lanes) Unclosed() int {
	if l.second != nil && l.second.site != nil {
		return l.site.Unclosed() + l.second.site.Unclosed()
	}
	return l.site.Unclosed()
}

// inspect looks at a lock that is still stuck, before closing its clients clears the
// cause away. It returns nil for any other play, and for a crowded one: it takes time,
// and a lock that hangs does so in hundreds of lanes.
func (l *lane) inspect(ctx context.Context, play *Play, clients *rig.Clients, log *log) *history.Hang {
	if play.crowded || play.Report.Checks[checker.Progress].Verdict != checker.Fail {
		return nil
	}
	stuck := stuckWorkers(play.Events, clients, checker.ProgressBound(l.setting.Lease))
	if len(stuck) == 0 {
		return nil
	}
	names, hang := play.Header.Trial.Clients, &history.Hang{Prefix: l.prefix}
	for _, worker := range stuck {
		hang.Stuck = append(hang.Stuck, names[worker])
	}
	found := make([][]stacks.Stack, len(stuck))
	if parallel.Each(stuck, func(i int) (err error) {
		found[i], err = stacksOf(ctx, clients, stuck[i])
		return err
	}) != nil {
		hang.Notes = append(hang.Notes, "Not every client told where its goroutines wait.")
	}
	l.site.NoteStacks(hang, found)
	l.site.NoteStores(ctx, hang)
	log.sessions.attribute(hang, names)
	return hang
}

// stuckWorkers are in a request for a key that has not changed hands within the bound.
// A lock that failed and then recovered has none.
func stuckWorkers(events []history.Event, clients *rig.Clients, bound time.Duration) (stuck []int) {
	wanted, turnedAt := map[int]string{}, map[string]int64{}
	for _, e := range events {
		switch {
		case e.Op == history.Acquire && e.Type == history.Invoke:
			wanted[e.Worker] = e.Key
		case e.Op == history.Acquire && e.Type == history.OK, e.Op == history.Release && e.Type == history.Invoke:
			turnedAt[e.Key] = e.Time
		}
	}
	for worker := range clients.Count() {
		phase, _ := clients.State(worker)
		still := time.Duration(events[len(events)-1].Time - turnedAt[wanted[worker]])
		if (phase == history.Waiting || phase == history.Releasing) && still > bound {
			stuck = append(stuck, worker)
		}
	}
	return stuck
}

func stacksOf(ctx context.Context, clients *rig.Clients, worker int) ([]stacks.Stack, error) {
	client, label := clients.Client(worker)
	if remote, ok := client.(stacks.Tracer); ok {
		ctx, cancel := context.WithTimeout(ctx, stacksTimeout)
		defer cancel()
		return remote.Stacks(ctx)
	}
	return label.Stacks()
}

// sessions has those that the servers granted on each worker's link, in order.
type sessions struct {
	mu       sync.Mutex
	byWorker map[int][]string
}

func (s *sessions) note(worker int, session string) {
	if session == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byWorker == nil {
		s.byWorker = map[int][]string{}
	}
	if !slices.Contains(s.byWorker[worker], session) {
		s.byWorker[worker] = append(s.byWorker[worker], session)
	}
}

// attribute names the client of each entry whose session is known.
func (s *sessions) attribute(hang *history.Hang, names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, store := range hang.Servers {
		for i := range store.Entries {
			for worker, granted := range s.byWorker {
				if e := &store.Entries[i]; slices.Contains(granted, e.Session) {
					e.Client, e.Replaced = names[worker], e.Session != granted[len(granted)-1]
				}
			}
		}
	}
}
