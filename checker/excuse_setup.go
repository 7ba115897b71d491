package checker

import (
	"fmt"
	"regexp"

	"lockbench/history/track"
)

// setup looks for signs that a trial gave the lock no chance, so that it is not
// blamed for a wrong address, a missing right or a timeout of ours.
type setup struct {
	*scope
	granted bool
	// firstError is that of the first attempt, and varied says that another ended otherwise.
	firstError string
	varied     bool
	// The acquires that found their key free, away from faults, and their total time.
	freeAcquires, freeTime int64
}

func watchSetup(s *scope) *setup {
	u := &setup{scope: s}
	if s.Trial != nil {
		s.Watch(track.Watcher{Denied: u.denied, Granted: u.noteGrant})
	}
	return u
}

// particulars are what differs between two errors of one kind: ports, keys and IDs.
var particulars = regexp.MustCompile(`[[:xdigit:]]{8,}|\d+`)

func (u *setup) denied(w *track.Wait) {
	if u.granted || u.varied || u.TimedOut(w) || u.Faulted() { // a script may begin with a fault
		return
	}
	if u.firstError == "" {
		u.firstError = w.Error
	}
	u.varied = w.Error == "" || particulars.ReplaceAllString(w.Error, "") != particulars.ReplaceAllString(u.firstError, "")
}

func (u *setup) noteGrant(g track.Grant) {
	u.granted = true
	if alone := len(g.Key.Holds) == 0 && g.Key.Asking == 1; alone && u.Trial.Load.TimeoutNS > 0 && u.ShakenAt < g.Asked && !u.Faulted() {
		u.freeAcquires, u.freeTime = u.freeAcquires+1, u.freeTime+g.Start.Time-g.Asked
	}
}

// commonError returns the error in which every attempt ended, if none was granted.
func (u *setup) commonError() string {
	if u.granted || u.varied {
		return ""
	}
	return u.firstError
}

// excuse says how the set-up could have caused a delay, or nothing.
func (u *setup) excuse(d *delay) string {
	if cause := u.commonError(); cause != "" {
		return "but every attempt ended in " + printable(cause, 300)
	}
	if !d.isOneAttempt() && u.timeoutIsTight() {
		return fmt.Sprintf("but the timeout of %v may have left no acquire the time to finish", length(u.Trial.Load.TimeoutNS))
	}
	return ""
}

// timeoutIsTight says whether workers that keep giving up could be in each other's
// way for a whole timeout. Each takes a few round trips to join a queue and leave it.
func (u *setup) timeoutIsTight() bool {
	if u.Trial == nil || u.Trial.Load.TimeoutNS == 0 {
		return false
	}
	return u.freeAcquires == 0 || u.Trial.Load.TimeoutNS < 4*int64(u.Trial.Workers)*(u.freeTime/u.freeAcquires)
}
