package jepsen

import (
	"bufio"
	"fmt"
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
	want.Calls = []Call{{Op: history.Acquire, Outcome: history.Fail, Completed: 2}}
	want.Faults = []Fault{{Kind: "partition", Start: 1, End: Never}}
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

func TestClientsAndFences(t *testing.T) {
	const edn, json = "{:type :ok, :f :acquire, :process 0, %s}", `{"type":"ok","f":"acquire","process":0,%s}`
	for _, c := range []struct {
		form, rest, client string
		fence              uint64
	}{
		{edn, `:value {:client "hz.Client_1", :fence 7, :uid "u"}`, "hz.Client_1", 7},
		{edn, `:error [:a {:client "x"}], :value{:fence 18446744073709551615N :client :n1 :x [#object[A 0x1]]}`, "n1", 1<<64 - 1},
		{edn, `:value #my.Record{:client 3, :fence -1}`, "3", 0},
		{edn, `:value [1 {:client "n1", :fence 2}]`, "n1", 2},
		{edn, `:value {:client nil, :fence nil}`, "", 0},
		{edn, `:value "u", :debug {:client "n1", :fence 4}`, "n1", 0},
		{edn, `:value {:client "n1"}, :debug {:client "n2"}`, "n1", 0},
		{edn, `:value "{:client 1}", :exception {:value {:client 1}}, :old-value {:client 1}`, "", 0},
		{json, `"value" : {"client":"n1","fence":9007199254740993}`, "n1", 9007199254740993},
		{json, `"Value":{"Client":"n1","Fence":null}`, "n1", 0},
	} {
		h, err := Read(file("{:type :invoke :f :acquire :process 0}" + fmt.Sprintf(c.form, c.rest)))
		if err != nil || h.Calls[0].Client != c.client || h.Calls[0].Fence != c.fence {
			t.Errorf("%s: %+v, %v", c.rest, h, err)
		}
	}
}

// Each case is calls of the form process:client, where ? ends in info and names none.
func TestClientOfACallThatNamesNone(t *testing.T) {
	for calls, want := range map[string]Call{
		"0:a 1:b 0:?":             {Client: "a"},
		"0:a 0:b 0:?":             {Client: "a", Guessed: true},
		"0:a 1:b 1:? 3:? 5:?":     {Client: "b"},
		"0:a 1:?":                 {Guessed: true},
		"0:a 0:? 2:c 1:b 1:? 3:?": {},
		"0:a 0:? 2:b 1:b 1:? 3:?": {Guessed: true},
	} {
		text := ""
		for call := range strings.FieldsSeq(calls) {
			process, client, _ := strings.Cut(call, ":")
			outcome := ":ok :value {:client :" + client + "}"
			if client == "?" {
				outcome = ":info"
			}
			text += fmt.Sprintf("{:f :acquire :process %s :type :invoke} {:f :acquire :process %[1]s :type %s}", process, outcome)
		}
		h, err := Read(file(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := h.Calls[len(h.Calls)-1]; got.Client != want.Client || got.Guessed != want.Guessed {
			t.Errorf("%s: %+v", calls, got)
		}
	}
}

func TestFaultsAreToldFromHeals(t *testing.T) {
	for actions, want := range map[string]string{
		"start stop start":                          "+nemesis -nemesis +nemesis",
		"kill start start":                          "+kill -kill",
		"pause resume resume start,:value,:all":     "+pause -pause",
		"kill pause start-partition start resume":   "+kill +pause +partition -kill -pause",
		"start-packet start-partition stop-packet":  "+packet +partition -packet",
		"start-partition-ring stop-partition":       "+partition-ring -partition-ring",
		"stop-partition partition stop-partition":   "+partition -partition",
		"kill-pd kill-kv start-pd start-pd":         "+kill-pd +kill-kv -kill-pd",
		"check-clock-offsets bump-clock bump-clock": "+bump-clock",
		"bump-clock strobe-clock reset-clock":       "+bump-clock +strobe-clock -bump-clock -strobe-clock",
		"bitflip truncate":                          "+bitflip -bitflip +truncate -truncate",
	} {
		text := ""
		for action := range strings.FieldsSeq(actions) {
			f, _, _ := strings.Cut(action, ",") // the second entry has the outcome as its value
			text += fmt.Sprintf("{:type :info :process :nemesis :f :%s} {:type :info :process :nemesis :f :%s}", action, f)
		}
		h, err := Read(file(text))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range h.Events {
			if e.Op == history.Fault {
				got = append(got, map[history.Type]string{history.Invoke: "+", history.OK: "-"}[e.Type]+e.Detail.Fault.Kind)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: want %s, got %s", actions, want, got)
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
		"its fence must be a whole number":                    "{:type :invoke :f :acquire :process 1 :value {:fence 1.5}}",
		"the client in its value must be":                     "{:type :invoke :f :acquire :process 1 :value {:client [1 2]}}",
		"entry 0: its value: malformed EDN":                   "{:type :invoke :f :acquire :process 1 :value {:client}}",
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
	f.Add(`{:type :invoke :f :acquire :process 1} {:type :ok :f :acquire :process 1 :value {:client "n1" :fence 7}}`)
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
