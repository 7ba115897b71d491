package checker

import (
	"lockbench/history"
	"lockbench/history/track"
)

// watchContention claims exclusion only for a trial whose workers have met. A lock
// that nobody asks for while it is held need not be a lock at all.
func watchContention(s *scope, t *tally) func(*Report) {
	if s.Trial == nil {
		return nil
	}
	contended := false
	meets := func(w *track.Wait) bool { return !s.IsProbe(w.Owner) && !s.model.Admits(w.Key.Claims, w.Claim) }
	s.Watch(track.Watcher{
		Asked: func(w *track.Wait) { contended = contended || meets(w) },
		Ended: func(h *track.Hold) {
			if !contended {
				for w := range s.Queue(h.Key) {
					contended = contended || w.Asking && meets(w)
				}
			}
		},
	})
	return func(*Report) {
		const unmet = "no worker asked for a key while another held it"
		switch {
		case s.Trial.Workers == 1:
			t.skipped = "one worker has nobody to exclude"
		case contended || t.doubts > 0:
		case s.Trial.Contends:
			t.doubt(func() string { return unmet })
		case s.Trial.Load != history.Load{}: // a load that left it to chance
			t.skipped = unmet
		}
	}
}
