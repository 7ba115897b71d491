package clock

import (
	"slices"
	"sync"
	"time"
)

// Alarm is a moment at which the runtime is to look at its timers.
type Alarm time.Duration // since the epoch

var epoch = time.Now()

// alarms share one bell, which is set for the earliest.
var alarms struct {
	sync.Mutex
	due []Alarm // sorted
}

// Expect makes a timer that has just been set to d fire on time. An idle Go
// program on Linux sleeps in whole milliseconds, which would turn a hold of 100µs
// into 1.1 ms. The caller must Forget the alarm when it has stopped waiting.
func Expect(d time.Duration) Alarm {
	a := Alarm(time.Since(epoch) + d)
	alarms.Lock()
	defer alarms.Unlock()
	i, _ := slices.BinarySearch(alarms.due, a)
	if alarms.due = slices.Insert(alarms.due, i, a); i == 0 {
		ringIn(d)
	}
	return a
}

// Forget passes the bell on to the next alarm.
func (a Alarm) Forget() {
	alarms.Lock()
	defer alarms.Unlock()
	i, _ := slices.BinarySearch(alarms.due, a)
	if alarms.due = slices.Delete(alarms.due, i, i+1); i == 0 && len(alarms.due) > 0 {
		ringIn(time.Duration(alarms.due[0]) - time.Since(epoch))
	}
}
