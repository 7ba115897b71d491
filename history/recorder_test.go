package history

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"
)

var tick = Event{Worker: NoWorker, Op: Tick, Type: Info}

func TestTheFileHoldsWhatTheSinkSaw(t *testing.T) {
	for _, name := range []string{"history.jsonl", "history.jsonl.zst"} {
		path := filepath.Join(t.TempDir(), name)
		trial := &Trial{Recipe: "zk", Workers: 50, Gates: []string{}}
		var seen []Event
		r := must(NewRecorder(path, Header{Trial: trial}, func(batch []Event) { seen = append(seen, batch...) }))
		var workers sync.WaitGroup
		for worker := range trial.Workers {
			workers.Go(func() {
				for range 100 {
					r.Record(Event{Worker: worker, Op: Acquire, Type: Invoke, Key: "a\"\n", Waited: 5})
					r.Record(Event{Worker: worker, Op: Acquire, Type: OK, Key: "a\"\n", Token: 1<<64 - 1})
				}
			})
		}
		workers.Wait()
		r.Record(Event{Worker: NoWorker, Op: Fault, Type: OK, Detail: &Detail{Fault: &FaultDetail{Kind: "kill", Phases: []Phase{Holding}}}})
		r.Record(Event{Worker: 1, Op: Lost, Type: Info, Detail: &Detail{Error: "expired"}})
		must(0, r.Close())
		r.Record(tick)

		reader, read, err := readAll(OpenOptions{}, path)
		if err != nil || len(seen) != 10_002 || !reflect.DeepEqual(read, seen) || !reflect.DeepEqual(reader.Header().Trial, trial) {
			t.Errorf("%s: the sink saw %d events, and the file has %d: %v", name, len(seen), len(read), err)
		}
		if _, err := NewRecorder(path, Header{}, nil); !errors.Is(err, os.ErrExist) {
			t.Errorf("%s: a second recorder gets %v", name, err)
		}
	}
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened")
		}
	}
}

func TestAFileThatWasNeverClosedCanBeRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.jsonl.zst")
	r := must(NewRecorder(path, Header{}, nil))
	r.Record(tick)
	eventually(t, func() bool {
		reader, events, err := readAll(OpenOptions{}, path)
		return err == nil && len(events) == 1 && len(reader.Truncated()) == 1
	})
	must(0, r.Close())
}

func TestASlowSinkHoldsCallersBackAndIsAStall(t *testing.T) {
	proceed, stalls := make(chan struct{}), 0
	r := must(NewRecorder(filepath.Join(t.TempDir(), "history.jsonl"), Header{}, func(batch []Event) {
		<-proceed
		if slices.ContainsFunc(batch, func(e Event) bool { return e.Op == Stall }) {
			stalls++
		}
	}))
	var caller sync.WaitGroup
	caller.Go(func() {
		for range 2 * backlogEvents {
			r.Record(tick)
		}
	})
	eventually(t, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.backlog) == backlogEvents && r.Now()-r.blockedSince > int64(4*batchInterval)
	})
	close(proceed)
	caller.Wait()
	if must(0, r.Close()); stalls == 0 {
		t.Error("no stall was recorded")
	}
}

func TestAWriteErrorIsReported(t *testing.T) {
	out := must(create(filepath.Join(t.TempDir(), "history.jsonl"), Header{}))
	must(0, out.file.Close())
	seen := 0
	r := startRecorder(out, func(batch []Event) { seen += len(batch) })
	r.Record(tick)
	<-r.Failed()
	r.Record(tick)
	if err := r.Close(); !errors.Is(err, os.ErrClosed) || seen != 2 {
		t.Errorf("the sink saw %d events, and Close returns %v", seen, err)
	}
}

func BenchmarkRecord(b *testing.B) {
	r := must(NewRecorder(filepath.Join(b.TempDir(), "history.jsonl.zst"), Header{}, func([]Event) {}))
	b.ReportAllocs()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			r.Record(Event{Worker: i / 4 % 64, Op: Acquire + Op(i/2%2), Type: Invoke + Type(i%2), Key: "key-0"})
		}
	})
	must(0, r.Close())
}
