package results

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"
	"pgregory.net/rapid"

	"lockbench/history"
	"lockbench/history/track"
)

const ms = 1_000_000

// script builds a history whose times are in milliseconds.
type script []history.Event

func (s *script) add(at int64, worker int, op history.Op, kind history.Type) *history.Event {
	*s = append(*s, history.Event{Time: at * ms, Worker: worker, Op: op, Type: kind, Key: "k"})
	return &(*s)[len(*s)-1]
}

func (s *script) call(worker int, op history.Op, from, to int64, outcome history.Type) {
	s.add(from, worker, op, history.Invoke)
	s.add(to, worker, op, outcome)
}

// cycle is a wait, a hold and a release that takes 1 ms.
func (s *script) cycle(worker int, asked, granted, released int64) {
	s.call(worker, history.Acquire, asked, granted, history.OK)
	s.call(worker, history.Release, released, released+1, history.OK)
}

func (s *script) window(from, to int64) {
	s.call(history.NoWorker, history.Measure, from, to, history.OK)
}

func (s *script) fault(kind string, from, to int64, outcome history.Type, phases ...history.Phase) {
	id := len(*s)
	s.add(from, history.NoWorker, history.Fault, history.Invoke).Detail = &history.Detail{Fault: &history.FaultDetail{ID: id, Kind: kind, Target: "n1"}}
	s.add(to, history.NoWorker, history.Fault, outcome).Detail = &history.Detail{Fault: &history.FaultDetail{ID: id, Kind: kind, Target: "n1", Phases: phases}}
}

func (s *script) reading(at int64, series int, requests uint64) {
	s.add(at, history.NoWorker, history.Counters, history.Info).Detail = &history.Detail{Counters: &history.Reading{Series: series, Requests: &requests}}
}

func (s *script) sorted() []history.Event {
	slices.SortStableFunc(*s, func(a, b history.Event) int { return int(a.Time - b.Time) })
	return *s
}

func (s *script) measure(load history.Load) (Trial, *meter) {
	m := meterOf(load)
	m.Feed(s.sorted())
	m.Finish(false)
	var t Trial
	m.finish(&t)
	return t, m
}

func meterOf(load history.Load) *meter {
	return newMeter(track.New(history.Header{Trial: &history.Trial{Load: load}}, track.Rules{}))
}

func near(t *testing.T, what string, ns, wantMS int64) {
	t.Helper()
	if math.Abs(float64(ns-wantMS*ms)) > 0.002*float64(wantMS*ms) {
		t.Errorf("%s is %d ns, want %d ms", what, ns, wantMS)
	}
}

func TestOnlyTheWindowIsMeasured(t *testing.T) {
	var s script
	s.cycle(0, 0, 900, 910) // A slow warm-up.
	s.window(1000, 3000)
	s.cycle(1, 100, 1020, 1030) // Begun in the warm-up.
	s.cycle(0, 1010, 1040, 1050)
	s.cycle(2, 2900, 3400, 3410) // Granted in the drain.
	s.cycle(3, 3500, 9000, 9010) // The probe.
	got, _ := s.measure(history.Load{})
	if got.Acquisitions != 2 || got.Throughput != 1 || got.AcquireNS.Count != 3 || got.WarmupNS != 1000*ms || got.Calm != nil || got.UnderFaults != nil {
		t.Errorf("got %+v", got)
	}
	near(t, "the median wait", got.AcquireNS.P50, 30)
	near(t, "the longest wait", got.AcquireNS.Max, 500)
	if got.HandoffNS.Count != 1 {
		t.Errorf("%d handoffs, want only the one to a worker that was waiting", got.HandoffNS.Count)
	}
	near(t, "the handoff", got.HandoffNS.Max, 10)
}

func TestWaitsCutByTheWarmUpDoNotLowerTheMedian(t *testing.T) {
	var s script
	s.window(1000, 3000)
	for worker := range 3 {
		s.cycle(worker, 500, 1010+int64(worker)*10, 1011+int64(worker)*10)
	}
	s.cycle(0, 1100, 1600, 1601)
	got, _ := s.measure(history.Load{})
	near(t, "the median wait", got.AcquireNS.P50, 500)
}

func TestAWaitThatNeverEndsShows(t *testing.T) {
	var s script
	s.add(0, history.NoWorker, history.Measure, history.Invoke) // Cut short, so there is no end.
	s.cycle(0, 0, 1, 2)
	s.add(10, 1, history.Acquire, history.Invoke)
	s.add(4010, history.NoWorker, history.Tick, history.Info)
	got, m := s.measure(history.Load{})
	near(t, "p99", got.AcquireNS.P99, 4000)
	near(t, "the window", got.MeasuredNS, 4010)
	curve := curveOf(m.calm.waits())
	near(t, "the end of the percentile curve", curve[len(curve)-1].NS, 4000)
	if want := (Attempts{NeverReturned: 1, Unserved: 1}); got.Attempts != want {
		t.Errorf("got %+v", got.Attempts)
	}
}

func TestARefusalIsNoFastAcquire(t *testing.T) {
	for _, load := range []history.Load{{}, {Rate: 100}} {
		var s script
		for at := int64(0); at < 50; at += 10 {
			s.add(at, 0, history.Acquire, history.Invoke).Waited = at * ms
			s.add(at+1, 0, history.Acquire, history.Fail)
		}
		s.add(50, 0, history.Acquire, history.Invoke).Waited = 50 * ms
		s.add(51, 0, history.Acquire, history.OK)
		for at := int64(60); at < 100; at += 10 { // Another worker gives up at once, time and again.
			s.call(1, history.Acquire, at, at+1, history.Fail)
		}
		got, _ := s.measure(load)
		near(t, "the median wait", got.AcquireNS.P50, 51)
		if want := (Attempts{Refused: 9, Unserved: 4}); got.Attempts != want || got.Acquisitions != 1 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAnOpenLoopCountsFromWhenARequestWasDue(t *testing.T) {
	var s script
	s.call(0, history.Acquire, 0, 500, history.Info) // Timed out.
	s.add(501, 0, history.Acquire, history.Invoke).Waited = 401 * ms
	s.add(502, 0, history.Acquire, history.OK)
	got, m := s.measure(history.Load{Rate: 10})
	near(t, "the granted wait", m.calm.acquire.Max(), 402)
	near(t, "the longest wait", got.AcquireNS.Max, 500)
	if want := (Attempts{Failed: 1, Unserved: 1}); got.Attempts != want {
		t.Errorf("got %+v", got.Attempts)
	}
}

func TestCalmIsOutsideFaultsAndSteering(t *testing.T) {
	var s script
	s.window(0, 1000)
	s.cycle(0, 10, 12, 13)
	s.call(history.NoWorker, history.Steer, 100, 300, history.OK)
	s.fault("pause", 200, 600, history.OK)
	s.cycle(1, 90, 700, 701) // Calm at both ends, but not between.
	got, m := s.measure(history.Load{})
	near(t, "the calm time", got.Calm.MeasuredNS, 500)
	near(t, "the longest fair wait", got.Fair().AcquireNS.Max, 2)
	near(t, "the wait under faults", got.UnderFaults.AcquireNS.Max, 610)
	near(t, "the longest wait", got.AcquireNS.Max, 610)

	var log bytes.Buffer
	if err := m.writeHistograms(&log); err != nil {
		t.Fatal(err)
	}
	counts, reader := map[string]int64{}, hdrhistogram.NewHistogramLogReader(&log)
	for {
		h, err := reader.NextIntervalHistogram()
		if err != nil {
			t.Fatal(err)
		}
		if h == nil {
			break
		}
		counts[h.Tag()] = h.TotalCount()
	}
	if want := map[string]int64{"acquire-calm": 1, "acquire-faults": 1, "release-calm": 2}; !maps.Equal(counts, want) {
		t.Errorf("the log has %v, want %v", counts, want)
	}
}

func TestCountersAreDividedByTheirOwnGrants(t *testing.T) {
	var s script
	s.window(100, 600)
	s.reading(0, 1, 0)
	s.reading(99, 1, 5000) // Just before the window.
	s.reading(200, 1, 5010)
	s.reading(300, 2, 9000) // An election.
	s.reading(400, 2, 20)   // A reset that nobody noticed.
	s.reading(500, 2, 700)  // Under a fault.
	s.reading(601, 2, 704)  // Just after the window.
	s.reading(900, 2, 8000)
	s.fault("pause", 410, 420, history.OK)
	for _, at := range []int64{50, 110, 120, 250, 350, 450, 550, 700} {
		s.cycle(0, at, at+1, at+2)
	}
	got, _ := s.measure(history.Load{})
	if got.RequestsPerHandoff == nil || *got.RequestsPerHandoff != 14.0/3 || got.WakeupsPerHandoff != nil {
		t.Errorf("got %v requests and %v wake-ups, want 14/3 and none", got.RequestsPerHandoff, got.WakeupsPerHandoff)
	}
}

func TestRecoveryAndCoverage(t *testing.T) {
	var s script
	s.cycle(0, 0, 10, 250) // Holds from before the first fault until after it.
	s.fault("pause", 100, 200, history.OK, history.Holding)
	s.cycle(1, 20, 260, 270)
	s.fault("pause", 300, 400, history.OK, history.Holding, history.Waiting)
	s.cycle(0, 310, 350, 450) // Granted during the second.
	s.fault("delay", 500, 600, history.Fail, history.Releasing)
	s.fault("kill", 550, 700, history.OK)
	got, _ := s.measure(history.Load{})
	coverage, err := json.Marshal(got.Coverage)
	want := `[{"kind":"delay","applied":1,"confirmed":0,"phases":{},"phases_not_hit":["waiting","being granted","holding","releasing"]},` +
		`{"kind":"kill","applied":1,"confirmed":1,"phases":{},"phases_not_hit":["waiting","being granted","holding","releasing"],"unrecovered":1},` +
		`{"kind":"pause","applied":2,"confirmed":2,"phases":{"holding":2,"waiting":1},"phases_not_hit":["being granted","releasing"],` +
		`"recovery_ns":{"median":30000000,"max":60000000},"outage_ns":{"median":105000000,"max":160000000}}]`
	if string(coverage) != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", coverage, err, want)
	}
}

// However long a wait, and wherever it falls among faults, it is counted once.
func TestNoWaitIsDropped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s script
		moment := rapid.Int64Range(0, 1e12)
		waits := rapid.IntRange(1, 20).Draw(t, "waits")
		for worker := range waits {
			from := moment.Draw(t, "from")
			s.add(from, worker, history.Acquire, history.Invoke)
			if outcome := history.Type(rapid.IntRange(1, 4).Draw(t, "outcome")); outcome != history.Invoke {
				s.add(from+moment.Draw(t, "length"), worker, history.Acquire, outcome)
			}
			if rapid.Bool().Draw(t, "fault") {
				at := moment.Draw(t, "at")
				s.fault("pause", at, at+1+moment.Draw(t, "for"), history.OK)
			}
		}
		got, m := s.measure(history.Load{})
		if got.AcquireNS.Count != int64(waits) || got.Acquisitions+got.Attempts.Unserved != int64(waits) || got.MeasuredNS != m.Now.Time-m.Start {
			t.Fatalf("%d waits gave %+v", waits, got)
		}
	})
}

func TestMemoryDoesNotGrowWithTheHistory(t *testing.T) {
	m := meterOf(history.Load{})
	const holds = 200_000
	for i := range int64(holds) {
		var s script
		s.cycle(0, 10*i, 10*i+1, 10*i+2)
		m.Feed(s)
	}
	var charted int64
	for _, h := range m.timeline.slices {
		charted += h.TotalCount()
	}
	if len(m.timeline.slices) > mostSlices || charted != holds {
		t.Errorf("%d slices that hold %d grants", len(m.timeline.slices), charted)
	}
}

func BenchmarkMeter(b *testing.B) {
	var s script
	for i := range 256 {
		s.cycle(i%8, int64(4*i), int64(4*i+1), int64(4*i+2))
	}
	m := meterOf(history.Load{})
	for b.Loop() {
		m.Feed(s)
		for i := range s {
			s[i].Time += 1024 * ms
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(s)), "ns/event")
}

// Whatever held requests back, serving them later is not throughput.
func TestAnOpenLoopNeverBeatsItsRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const rate, every, end = 50, 20, 6000
		var s script
		s.window(rapid.Int64Range(0, 3000).Draw(t, "warm-up"), end)
		from := rapid.Int64Range(0, 4000).Draw(t, "from")
		to := from + rapid.Int64Range(1, 2000).Draw(t, "for")
		switch rapid.IntRange(0, 2).Draw(t, "cause") {
		case 0:
			s.fault("kill", from, to, history.OK)
		case 1:
			s.call(history.NoWorker, history.Steer, from, to, history.OK)
		}
		for due, free := int64(0), int64(0); due < end; due += every {
			asked := max(due, free)
			if from <= asked && asked < to {
				asked = to
			}
			s.cycle(0, asked, asked+1, asked+2)
			s[len(s)-4].Waited, free = (asked-due)*ms, asked+4
		}
		got, _ := s.measure(history.Load{Rate: rate})
		for _, f := range []*Figures{&got.Figures, got.Calm, got.UnderFaults} {
			if f != nil && float64(f.Acquisitions) > rate*float64(f.MeasuredNS)/1e9+1 {
				t.Fatalf("%d grants in %d ms", f.Acquisitions, f.MeasuredNS/ms)
			}
		}
		if got.Calm != nil && from >= got.WarmupNS/ms && got.Calm.AcquireNS.Max > 2*every*ms {
			t.Fatalf("a calm wait of %d ms", got.Calm.AcquireNS.Max/ms)
		}
	})
}

func TestAnOutageRunsFromTheStartOfItsFault(t *testing.T) {
	var s script
	s.cycle(0, 0, 10, 11)
	s.fault("kill", 100, 3000, history.OK)
	s.cycle(1, 99, 101, 102) // It was on its way already.
	s.cycle(0, 103, 3025, 3026)
	got, _ := s.measure(history.Load{})
	if f := got.Faults[0]; *f.OutageNS != 2924*ms || *f.RecoveryNS != 25*ms || got.OutageNS.Max != *f.OutageNS {
		t.Errorf("an outage of %d ms and a recovery of %d ms", *f.OutageNS/ms, *f.RecoveryNS/ms)
	}
}

func TestTheTimeWithNoLeader(t *testing.T) {
	var s script
	s.cycle(0, 0, 100, 200)
	s.call(1, history.Acquire, 50, 230, history.OK)
	s.add(400, 1, history.Lost, history.Info)
	s.add(1000, history.NoWorker, history.Tick, history.Info)
	_, m := s.measure(history.Load{})
	near(t, "the time with no leader", m.vacancy(), 630)
}
