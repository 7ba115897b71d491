package workload

import (
	"context"
	"time"

	"lockbench/history"
)

const (
	// beat is how often the meter expects to run.
	beat      = 10 * time.Millisecond
	tickEvery = 250 * time.Millisecond
)

// MeterStalls records each time in which the harness did not run, because the
// stamps around it may be late, and ticks that show time passing in a hang. It
// returns when the context ends.
func MeterStalls(ctx context.Context, recorder Recorder) {
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	last, lastTick := recorder.Now(), recorder.Now()
	for running := true; running; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			running = false
		}
		now := recorder.Now()
		// The whole gap counts: the stall may have begun right after the last beat.
		if gap := time.Duration(now - last); gap >= beat+history.ShortestStall {
			RecordStall(recorder, gap)
		}
		if last = now; time.Duration(now-lastTick) >= tickEvery {
			lastTick = recorder.Record(history.Event{Worker: history.NoWorker, Op: history.Tick, Type: history.Info})
		}
	}
}

// RecordStall records a stall that has just ended.
func RecordStall(recorder Recorder, length time.Duration) {
	recorder.Record(history.Event{Worker: history.NoWorker, Op: history.Stall, Type: history.Info, Waited: int64(length)})
}
