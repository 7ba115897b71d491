package lanes

import (
	"fmt"
	"slices"

	"lockbench/history"
	"lockbench/script"
)

// roles names a script's workers: its clients and their threads, any crowd, and a
// bystander unless no fault can hit one of those.
func roles(s script.Script) (names []string, cast map[script.Actor]int, crowd []int) {
	cast = map[script.Actor]int{}
	spared := false
	for worker, who := range s.Clients() {
		names, cast[who] = append(names, string(who)), worker
		spared = spared || !slices.ContainsFunc(s.Steps, func(step script.Step) bool {
			return step.Who.Client() == who.Client() && !step.Verb.Asks() && !step.Verb.Releases()
		})
	}
	for i := range s.CrowdSize() {
		names, crowd = append(names, fmt.Sprint("crowd ", i+1)), append(crowd, len(names))
	}
	if len(crowd) == 0 && (!spared || len(names) < 2) {
		names = append(names, bystander)
	}
	return names, cast, crowd
}

const bystander = "bystander"

// troupe is the workers of one play.
type troupe struct {
	names []string
	cast  map[script.Actor]int
	crowd []int
	// sharing is nil if each has a client of its own.
	sharing history.Sharing
}

// troupe adds to the script's roles the bystanders that its ending needs.
func (l *lane) troupe() (t troupe) {
	t.names, t.cast, t.crowd = roles(l.script)
	clients := 0
	for worker, name := range t.names {
		place := slices.Index(t.crowd, worker)
		if joins := script.Actor(name).IsThread() || place > 0 && place%l.site.Scenario.WorkersPerClient > 0; !joins {
			clients++
		}
		t.sharing = append(t.sharing, clients-1)
	}
	for ; clients < l.setting.LeastClients(); clients++ {
		name := bystander
		for number := 2; slices.Contains(t.names, name); number++ {
			name = fmt.Sprint(bystander, " ", number)
		}
		t.names, t.sharing = append(t.names, name), append(t.sharing, clients)
	}
	if clients == len(t.names) {
		t.sharing = nil
	}
	return t
}
