package checker

import (
	"math/rand/v2"
	"testing"
	"time"

	"lockbench/history"
)

// Any events at all, in time order, get a verdict: for each model, as a trial's and as a user's.
func FuzzEvents(f *testing.F) {
	for seed := range 100 {
		text := make([]byte, 1000)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(text)
		f.Add(byte(seed), text)
	}
	f.Fuzz(func(t *testing.T, setup byte, text []byte) {
		options := Options{Model: simModels[int(setup)%len(simModels)], Lease: time.Second, Skew: time.Duration(setup&1) << 20}
		trial := trialHeader(3, "pause")
		trial.Trial.Load = history.Load{Keys: 2, Rate: float64(setup & 2), TimeoutNS: int64(setup&4) << 26, WarmupNS: int64(setup & 8)}
		var events []history.Event
		for now := int64(0); len(text) >= 5; text = text[5:] {
			now += int64(text[0]%8) << (text[0] / 8)
			e := fuzzedEvent(text[1], text[2], text[3], text[4])
			e.Time, e.Line = now, len(events)+2
			events = append(events, e)
		}
		for _, header := range []history.Header{{}, trial} {
			r := verdictOn(header, options, events)
			if (r.Verdict == Inconclusive) != (len(r.Doubts) > 0) || (r.Verdict == Fail) != (len(failures(r)) > 0) {
				t.Errorf("verdict %s with doubts %q and failures %v", r.Verdict, r.Doubts, failures(r))
			}
		}
	})
}

// fuzzedEvent is an acquire or a release half of the time, and else of any operation.
func fuzzedEvent(what, who, how, detail byte) history.Event {
	e := history.Event{
		Op: history.Acquire + history.Op(what%2), Type: history.Invoke + history.Type(how%4), Mode: history.Mode(how / 4 % 3),
		Worker: int(who%5) - 1, Key: string(rune('a' + who/5%2)), Token: uint64(who / 32), Waited: int64(how/16) << 27,
	}
	if what >= 128 {
		e.Op = history.Acquire + history.Op(what)%history.End
	}
	if n := int(detail); n%4 > 0 {
		e.Detail = &history.Detail{
			Error: []string{"", "refused"}[n/4%2], Leader: new(n / 8 % 5),
			Fault:    &history.FaultDetail{ID: n / 8 % 2, Kind: []string{"", "pause", "pause-client"}[n%3], Target: "worker 1"},
			Counters: &history.Reading{Series: n % 2, Requests: new(uint64(n))},
			Traffic:  &history.Exchange{Requests: int64(n), Replies: int64(n / 8), SlowestNS: int64(n) << 24},
		}
	}
	return e
}
