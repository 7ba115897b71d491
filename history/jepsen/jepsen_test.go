package jepsen

import (
	"bufio"
	"reflect"
	"strings"
	"testing"

	"lockbench/history"
)

const (
	asEDN = `[{:type :invoke, :f :acquire, :process 7, :time 20, :index 0}
{:type :info, :f :start-partition, :process :nemesis, :time 30, :value [:isolated {"n1" #{"n2"}}]}
{:type :fail, :f :acquire, :process 7, :time 25, :error [:lost "a \"}\" b" \}], :value #object[Foo 0x1f "x"]}]`
	asJSON = `[{"type":"invoke","f":"acquire","process":7,"time":20,"index":0},
{"type":"info","f":"start-partition","process":"nemesis","time":30},
{"type":"fail","f":"acquire","process":7,"time":25,"error":["lost","a \"}\" b;"]}]`
)

func file(text string) *history.File {
	return &history.File{Reader: bufio.NewReader(strings.NewReader(text)), Path: "h"}
}

func TestForms(t *testing.T) {
	fault := &history.Detail{Fault: &history.FaultDetail{ID: 1, Kind: "partition"}}
	want := &History{Processes: []int64{7}, Events: []history.Event{
		{Time: 20, Line: 1, Op: history.Acquire, Type: history.Invoke},
		{Time: 30, Line: 2, Op: history.Fault, Type: history.Invoke, Worker: history.NoWorker, Detail: fault},
		{Time: 30, Line: 3, Op: history.Acquire, Type: history.Fail},
	}}
	bare := asEDN[1 : len(asEDN)-1]
	for _, text := range []string{
		asEDN, asJSON, bare, "(" + bare + ") ; done }", strings.ReplaceAll(bare, "{:type", "#jepsen.history.Op{:type"),
		strings.ReplaceAll(asJSON[1:len(asJSON)-1], ",\n", "\r\n"), strings.ToUpper(asJSON),
		strings.ReplaceAll(asJSON, `{"type"`, `{"_type":"doc","_time":99,"_op":1,"type"`),
	} {
		f := file(text)
		detected := Detect(f)
		if got, err := Read(f); !detected || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ndetected %t, got %+v, %v", text, detected, got, err)
		}
	}
	for _, ours := range []string{"", `{"format":"lockbench-history","version":1}`, `{"op":"acquire","f":1,"process":2}`} {
		if Detect(file(ours)) {
			t.Errorf("%s is taken for Jepsen's", ours)
		}
	}
}

func TestCutOff(t *testing.T) {
	for size := 1; size < len(asEDN); size++ {
		if h, err := Read(file(asEDN[:size])); err != nil || !h.Truncated {
			t.Fatalf("cut at %d: %+v, %v", size, h, err)
		}
	}
}

func TestBadInput(t *testing.T) {
	const invoke = "{:type :invoke, :f :acquire, :process 7}\n"
	for want, text := range map[string]string{
		"h:1: entry 0: acquire ok by process 7 has no invoke": strings.Replace(invoke, "invoke", "ok", 1),
		"h:2: entry 1: process 7 invokes acquire while":       invoke + invoke,
		`h:1: entry 0: f is "read"`:                           strings.Replace(invoke, "acquire", "read", 1),
		`entry 1: its value names the key "2"`:                "{:type :invoke :f :acquire :process 1 :value [1 nil]} {:type :invoke :f :acquire :process 2 :value [2 nil]}",
		`entry 1: its value names the key "3"`:                `[{"type":"invoke","f":"acquire","process":1,"value":[1,null]},{"type":"invoke","f":"acquire","process":2,"value":[ 3, null ]}]`,
		"must be an integer":                                  strings.Replace(invoke, "7", `"web"`, 1),
		"h:2: entry 1: it needs a process":                    invoke + "{:f :acquire}",
		"h:2: entry 1: malformed EDN":                         invoke + "{:type}",
		"h:1: entry 0: found '2'":                             "[2026-01-02] started",
		"found '_'":                                           "#_" + invoke,
		"nests deeper":                                        "{:a " + strings.Repeat("[", 1000),
		"longer than the limit":                               "{:a " + strings.Repeat("a", history.MaxLineBytes),
	} {
		if _, err := Read(file(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(asEDN)
	f.Add(asJSON)
	f.Fuzz(func(t *testing.T, text string) {
		Detect(file(text))
		if h, err := Read(file(text)); err == nil {
			for _, e := range h.Events {
				if e.Op == 0 || e.Type == 0 || e.Worker >= len(h.Processes) {
					t.Errorf("read %+v", e)
				}
			}
		}
	})
}
