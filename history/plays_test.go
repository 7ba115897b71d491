package history

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestAPlayIsSavedAndReadAsItWas(t *testing.T) {
	want := Header{Format: Format, Version: Version, Trial: &Trial{
		Workers: 1, Script: []string{"a drop reply 1"}, Clients: []string{"a", "bystander"},
		Gates: []string{"exclusion"},
	}}
	message := &Message{Reply: true, Node: "zk1", Connection: 2, Name: "create", Fate: Dropped}
	events := []Event{
		{Worker: NoWorker, Op: Step, Type: Invoke, Detail: &Detail{Step: 1}},
		{Op: Wire, Type: Info, Detail: &Detail{Wire: message}},
		{Worker: 1, Op: Wire, Type: Info, Detail: &Detail{Wire: &Message{}}},
		{Worker: NoWorker, Op: Step, Type: Fail, Detail: &Detail{Step: 2, Error: "é\n"}},
	}
	for len(events) <= batchEvents {
		events = append(events, Event{Worker: NoWorker, Op: Tick, Type: Info})
	}
	for i := range events {
		events[i].Time, events[i].Line = int64(i), i+2
	}
	for _, name := range []string{"play.jsonl", "play.jsonl.zst"} {
		path := filepath.Join(t.TempDir(), name)
		must(0, Save(path, want, events))
		r, got, err := readAll(OpenOptions{}, path)
		if err != nil || !reflect.DeepEqual(r.Header(), want) || !reflect.DeepEqual(got, events) {
			t.Errorf("%s: %d events, %v", name, len(got), err)
		}
		if Save(path, want, nil) == nil {
			t.Errorf("%s was overwritten", name)
		}
	}
}

func TestADamagedStepOrMessageIsRefused(t *testing.T) {
	trial := strings.Replace(header, "1", `1,"trial":{}`, 1)
	for fields, want := range map[string]string{
		`"op":"script-step"`:                              `script-step needs one "script_step"`,
		`"op":"script-step","script_step":0`:              `script-step needs one "script_step"`,
		`"op":"wire","worker":0`:                          `wire needs a "wire" object`,
		`"op":"wire","wire":{}`:                           `wire needs a "worker"`,
		`"op":"wire","worker":0,"wire":{"connection":[]}`: `"connection" has the wrong kind`,
	} {
		_, _, err := readAll(OpenOptions{}, save(t, "bad", trial+`{"time":1,"type":"fail",`+fields+"}\n"))
		if err == nil || !strings.Contains(err.Error(), ":2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", fields, err)
		}
	}
}

func TestALogMayUseTheNamesOfAPlay(t *testing.T) {
	log := `{"time":1,"op":"wire","type":"info","wire":"transfer"}` + "\n" +
		"time=2 op=script-step type=info script_step=migrate\n" +
		"op=pay op=wire type=info\n" +
		strings.Replace(invoke, "}", `,"wire":{"node":1},"script_step":"x"}`, 1)
	r, events, err := readAll(OpenOptions{}, save(t, "log", log))
	if err != nil || len(events) != 1 || events[0].Detail != nil || r.OtherLines() != 3 {
		t.Errorf("got %+v, %v", events, err)
	}
}
