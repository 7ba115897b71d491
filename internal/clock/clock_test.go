package clock

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"
)

func TestSleepersNeverWakeEarlyAndLeaveNoAlarm(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	random := rand.New(rand.NewPCG(1, 1))
	var sleepers sync.WaitGroup
	for range 200 {
		d := time.Duration(random.IntN(30)) * 100 * time.Microsecond
		sleepers.Go(func() {
			Sleep(cancelled, time.Hour)
			start := time.Now()
			if Sleep(t.Context(), d); time.Since(start) < d {
				t.Errorf("a sleep of %v took %v", d, time.Since(start))
			}
		})
	}
	sleepers.Wait()
	if len(alarms.due) > 0 {
		t.Errorf("%d alarms are left", len(alarms.due))
	}
}

func BenchmarkSleep(b *testing.B) {
	for name, sleep := range map[string]func(time.Duration){
		"clock": func(d time.Duration) { Sleep(b.Context(), d) },
		"time":  time.Sleep,
	} {
		for _, d := range []time.Duration{100 * time.Microsecond, 1500 * time.Microsecond} {
			b.Run(fmt.Sprint(name, "/", d), func(b *testing.B) {
				for b.Loop() {
					sleep(d)
				}
			})
		}
	}
}
