package history

import (
	"fmt"
	"sync"
	"time"
)

// ShortestStall is the length from which a stall is recorded.
const ShortestStall = 30 * time.Millisecond

const (
	batchEvents   = 1 << 12 // wake the writer before its next tick
	backlogEvents = 1 << 17 // make callers wait for the writer
	batchInterval = 50 * time.Millisecond
)

// Recorder stamps events, writes them to a file and hands them to a sink. It is
// safe for concurrent use.
type Recorder struct {
	start  time.Time
	wake   chan struct{}
	failed chan struct{}
	done   chan struct{}
	err    error // belongs to drain until done closes

	mu           sync.Mutex
	room         sync.Cond
	backlog      []Event
	line         int
	blockedSince int64 // when the backlog filled up, or 0
	closed       bool
}

// NewRecorder starts a history in a file that must not exist, compressed if the
// path ends in .zst. The sink, which may be nil, gets every event in order, in
// slices that it must not change or keep. The caller must call Close.
func NewRecorder(path string, header Header, sink func([]Event)) (*Recorder, error) {
	out, err := create(path, header)
	if err != nil {
		return nil, fmt.Errorf("start the history: %w", err)
	}
	return startRecorder(out, sink), nil
}

func startRecorder(out *writer, sink func([]Event)) *Recorder {
	r := &Recorder{
		start: time.Now(), line: 1,
		wake: make(chan struct{}, 1), failed: make(chan struct{}), done: make(chan struct{}),
	}
	r.room.L = &r.mu
	go r.drain(out, sink)
	return r
}

// Now returns the time on the history's clock.
func (r *Recorder) Now() int64 { return int64(time.Since(r.start)) }

// Record stamps the event and returns its time. If the disk or the sink is far
// behind, it then waits for them, and a long wait is itself recorded as a Stall.
// After Close it records nothing.
func (r *Recorder) Record(e Event) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return r.Now()
	}
	now := r.stamp(&e)
	switch len(r.backlog) {
	case batchEvents:
		r.nudge()
	case backlogEvents:
		r.blockedSince = now
	}
	for len(r.backlog) >= backlogEvents {
		r.room.Wait()
	}
	return now
}

// stamp reads the clock under the lock, so that file order is time order.
func (r *Recorder) stamp(e *Event) int64 {
	r.line++
	e.Time, e.Line = r.Now(), r.line
	r.backlog = append(r.backlog, *e)
	return e.Time
}

func (r *Recorder) nudge() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Failed is closed when the file cannot be written. The sink still gets every
// event, and Close returns the cause.
func (r *Recorder) Failed() <-chan struct{} { return r.failed }

// Close writes what is left and waits for the sink. It may be called again.
func (r *Recorder) Close() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.nudge()
	<-r.done
	return r.err
}

func (r *Recorder) drain(out *writer, sink func([]Event)) {
	defer close(r.done)
	ticker := time.NewTicker(batchInterval)
	defer ticker.Stop()
	var batch []Event
	for last := false; !last; {
		flush := false
		select {
		case <-r.wake:
		case <-ticker.C:
			flush = true
		}
		batch, last = r.swap(batch[:0])
		var sinking sync.WaitGroup
		if sink != nil && len(batch) > 0 {
			sinking.Go(func() { sink(batch) })
		}
		if r.err == nil && len(batch) > 0 {
			r.fail(out.write(batch))
		}
		if r.err == nil && flush {
			r.fail(out.flush())
		}
		sinking.Wait()
	}
	r.fail(out.close())
}

// swap trades an empty slice for the backlog, and says whether it is the last.
func (r *Recorder) swap(empty []Event) (batch []Event, last bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if blocked := r.Now() - r.blockedSince; r.blockedSince != 0 && blocked >= int64(ShortestStall) {
		r.stamp(&Event{Worker: NoWorker, Op: Stall, Type: Info, Waited: blocked})
	}
	batch, r.backlog, r.blockedSince = r.backlog, empty, 0
	r.room.Broadcast()
	return batch, r.closed
}

func (r *Recorder) fail(err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("write the history: %w", err)
		close(r.failed)
	}
}
