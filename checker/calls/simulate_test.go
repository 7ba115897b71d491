package calls

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"lockbench/checker/model"
	"lockbench/history"
	"lockbench/history/jepsen"
)

// shape is a kind of test of Jepsen's.
type shape struct {
	model            string
	threads, clients int // with no clients, none is named
	fenced           bool
}

var shapes = []shape{
	{"mutex", 4, 0, false}, {"mutex", 4, 0, true}, {"mutex", 5, 5, false}, {"mutex", 5, 5, true}, {"mutex", 4, 2, true},
	{"reentrant", 5, 5, false}, {"reentrant", 5, 5, true}, {"reentrant", 4, 2, true}, {"reentrant", 2, 2, true},
	{"semaphore:2", 5, 5, false}, {"semaphore:3", 4, 2, false}, {"semaphore:2", 4, 0, false},
}

func (s shape) parsed(t *testing.T) model.Model {
	t.Helper()
	m, err := model.Parse(s.model)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// request is a call on its way to the server, or back.
type request struct {
	acquire, served, granted bool
	client, fence            int
}

// simulation is a server with its own idea of a lock, and threads that call it.
type simulation struct {
	shape
	random  *rand.Rand
	permits int
	// crashes and lies are the shares of calls that end in info, and of replies that are made up.
	crashes, lies float64

	held      []int
	fence     int
	processes []int
	open      []*request
	late      []*request // abandoned, and not yet served
	entries   []string
}

func newSimulation(t *testing.T, s shape, seed int) *simulation {
	sim := &simulation{shape: s, random: rand.New(rand.NewPCG(uint64(seed), 7)), permits: max(1, s.parsed(t).Permits)}
	for thread := range s.threads {
		sim.processes, sim.open = append(sim.processes, thread), append(sim.open, nil)
	}
	return sim
}

func (s *simulation) serve(r *request) {
	at := slices.Index(s.held, r.client)
	switch r.served = true; {
	case !r.acquire && at >= 0:
		r.granted, s.held = true, slices.Delete(s.held, at, at+1)
	case !r.acquire:
	case len(s.held) < s.permits:
		s.fence++
		fallthrough
	case s.model == "reentrant" && at >= 0:
		r.granted, r.fence, s.held = true, s.fence, append(s.held, r.client)
	}
}

// write names the client only in an ok, as Hazelcast's lock tests do.
func (s *simulation) write(process int, kind string, r *request) {
	f, value := "release", ""
	if r.acquire {
		f = "acquire"
	}
	if kind == "ok" && s.clients > 0 {
		value += fmt.Sprintf(`:client "n%d" `, r.client)
	}
	if kind == "ok" && s.fenced {
		value += fmt.Sprint(":fence ", r.fence)
	}
	s.entries = append(s.entries, fmt.Sprintf("{:type :%s :f :%s :process %d :value {%s}}", kind, f, process, value))
}

func (s *simulation) step(thread int) {
	if len(s.late) > 0 && s.random.IntN(30) == 0 {
		s.serve(s.late[0])
		s.late = s.late[1:]
	}
	switch r := s.open[thread]; {
	case r == nil:
		r = &request{client: thread % max(1, s.clients)}
		r.acquire = slices.Contains(s.held, r.client) == (s.random.IntN(4) == 0)
		s.open[thread] = r
		s.write(s.processes[thread], "invoke", r)
		return
	case s.random.Float64() < s.crashes:
		if !r.served && s.random.IntN(2) == 0 {
			s.late = append(s.late, r)
		}
		s.write(s.processes[thread], "info", r)
		s.processes[thread] += s.threads
	case !r.served:
		if !r.acquire || len(s.held) < s.permits || s.random.IntN(4) == 0 { // a waiter is in no hurry
			s.serve(r)
		}
		return
	case s.random.Float64() < s.lies:
		r.fence = max(0, s.fence+s.random.IntN(4)-2)
		s.write(s.processes[thread], "ok", r)
	case r.granted:
		s.write(s.processes[thread], "ok", r)
	default:
		s.write(s.processes[thread], "fail", r)
	}
	s.open[thread] = nil
}

func (s *simulation) run(entries int) {
	for goal := len(s.entries) + entries; len(s.entries) < goal; {
		s.step(s.random.IntN(len(s.open)))
	}
}

// reserve sets threads aside for plant.
func (s *simulation) reserve(threads int) { s.threads += threads }

// plant has a new client acquire with each fence, and release if asked to. It returns the last grant's index.
func (s *simulation) plant(release bool, fences ...int) (index int) {
	for i, fence := range fences {
		process := s.threads - 1 - i
		s.write(process, "invoke", &request{acquire: true})
		s.write(process, "ok", &request{acquire: true, client: 1000 + i, fence: fence})
		if index = len(s.entries) - 1; release {
			s.write(process, "invoke", &request{})
			s.write(process, "ok", &request{client: 1000 + i})
		}
	}
	return index
}

// settle serves what is under way, and has every holder release.
func (s *simulation) settle() {
	s.crashes, s.late = 0, nil
	for thread := range s.open {
		for s.open[thread] != nil {
			s.step(thread)
		}
	}
	for len(s.held) > 0 {
		r := &request{client: s.held[0]}
		s.write(s.processes[r.client], "invoke", r)
		s.serve(r)
		s.write(s.processes[r.client], "ok", r)
	}
}

func read(t *testing.T, entries []string) *jepsen.History {
	t.Helper()
	h, err := jepsen.Read(&history.File{Reader: bufio.NewReader(strings.NewReader(strings.Join(entries, "\n")))})
	if err != nil {
		t.Fatal(err)
	}
	return h
}
