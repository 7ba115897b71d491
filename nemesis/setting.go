package nemesis

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"lockbench/cluster"
	"lockbench/script"
)

// Setting is what scripts have to work with.
type Setting struct {
	// Service is nil, and Topology has no nodes, for a lock without servers. The
	// Service is also nil for servers of the user's that are of no known kind.
	Service  cluster.Service
	Topology cluster.Topology
	// OwnServers says that the harness started the servers.
	OwnServers bool
	// NoSignals says why clients' processes cannot be frozen and killed, and
	// NoClocks why their clocks cannot be stepped. Each is nil if they can.
	NoSignals, NoClocks error
	Workers             int
	// Model is the ability that makes the kind of lock, and is empty for a mutex.
	// Permits are those of a semaphore.
	Model   string
	Permits int
	// Sides is how many locks are mixed, or 0. Clients are dealt out to them in turn.
	Sides int
	// Lease is the one in effect. Where the sides differ, it is the longest.
	Lease, ShortestLease time.Duration
	// BriefHolds says that long-hold is left out of the faults.
	BriefHolds bool
}

// Needs is what must be made ready for some faults before anything starts.
type Needs struct {
	// Links run from each client to the servers, and the Mesh between servers.
	Links, Mesh bool
	// Processes are for the clients that are frozen, killed or have their clock stepped.
	Processes bool
}

func needsOf(specs []Spec) Needs {
	return Needs{
		Links:     len(specs) > 0,
		Mesh:      slices.ContainsFunc(specs, Spec.betweenServers),
		Processes: slices.ContainsFunc(specs, Spec.hitsProcess),
	}
}

// NeedsOf is what those scripts need.
func NeedsOf(scripts ...script.Script) Needs {
	var specs []Spec
	for _, s := range scripts {
		for _, step := range s.Steps {
			if spec, isFault := specOf(step); isFault {
				specs = append(specs, spec)
			}
		}
	}
	needs := needsOf(specs)
	needs.Links = true // also with no fault, they show the messages
	return needs
}

// Allows says why a script cannot be played here, or returns nil.
func (s Setting) Allows(played script.Script) error {
	if s.Permits > script.MaxCrowd {
		return fmt.Errorf("a script can fill a semaphore of at most %d permits", script.MaxCrowd)
	}
	for i, step := range played.Steps {
		if model := modelOf(step.Verb); model != "" && model != s.Model {
			return fmt.Errorf("step %d (%s) needs --model %s", i+1, step, model)
		}
		spec, isFault := specOf(step)
		if !isFault {
			continue
		}
		err := s.refusal(spec)
		switch {
		case err != nil:
		case step.Nth > 0 && len(s.Topology.Nodes) == 0:
			err = errNoServers
		case step.Who.IsServer() && step.Who != script.Servers:
			err = s.refusalOfNodes(Shape(step.Who))
		}
		if err != nil {
			return fmt.Errorf("step %d (%s) cannot apply: %w", i+1, step, err)
		}
	}
	return nil
}

// watched says that helpers depose a leader, and not a quorum of its peers. Such
// a leader goes on serving when it is cut off.
func (s Setting) watched() bool { return len(s.Topology.Nodes) > len(s.Topology.Members()) }

func (s Setting) offers(kind Kind) bool {
	saboteur, ok := s.Service.(cluster.Saboteur)
	return ok && slices.Contains(saboteur.Faults(), string(kind))
}

var (
	errNoServers = errors.New("this lock lives in one process, with no server or link")
	errOneNode   = errors.New("there is only one node; where the backend can have several, set --nodes 3")
)

// refusal says why a fault cannot apply, or is nil.
func (s Setting) refusal(spec Spec) error {
	members := len(s.Topology.Members())
	switch {
	case members == 0 && spec.Kind != Cancel && spec.Kind != LongHold:
		return errNoServers
	case spec.hitsProcess() && s.NoSignals != nil:
		return s.NoSignals
	case spec == Spec{Clock, Client} && s.NoClocks != nil:
		return s.NoClocks
	case !spec.hitsServers() && s.Workers < 2:
		return errors.New("it needs at least 2 workers")
	case !spec.hitsServers():
		return nil
	case !s.OwnServers && s.refusalOfCommands(spec) != nil:
		return s.refusalOfCommands(spec)
	case spec.ofService() && !s.offers(spec.Kind):
		return errors.New("it is for another backend")
	case spec.betweenServers() && members == 1:
		return errOneNode
	case spec.Shape == Bridge && members == 2:
		return errors.New("a bridge needs three nodes, and there are two")
	case spec.Shape == Servers && s.Topology.Independent:
		return errors.New("these nodes are independent, and have no links between them")
	}
	return s.refusalOfNodes(spec.Shape)
}

// refusalOfCommands says why the user's commands cannot bring a fault about on the
// user's servers, or is nil.
func (s Setting) refusalOfCommands(spec Spec) error {
	operator, ok := s.Service.(cluster.Operator)
	if !ok {
		return errors.New("only servers that bench started are faulted, never those of --connect, " +
			"unless a backend file gives the commands")
	}
	has := operator.Commands()
	switch {
	case spec.Kind == Partition && s.Topology.Independent: // that is done on the clients' links
		return nil
	case spec.Kind == Partition && (spec.Shape == OneWay || spec.Shape == Bridge):
		return errors.New("a backend file's command cuts a node off altogether")
	case spec.Kind == Pause && has.Pause, spec.Kind == Kill && has.Kill, spec.Kind == Partition && has.Cut:
		return nil
	}
	return errors.New("the backend file has no command for it")
}

// refusalOfNodes says why there are no such nodes, or is nil.
func (s Setting) refusalOfNodes(shape Shape) error {
	switch {
	case len(s.Topology.Members()) == 1 && (shape == Follower || shape == Minority || shape == Majority):
		return errOneNode
	case s.Topology.Independent && (shape == Leader || shape == Follower):
		return errors.New("these nodes are independent and have no leader; use minority or majority")
	case !s.Topology.Independent && shape == Minority:
		return errors.New("these nodes have a leader; use leader or follower")
	}
	return nil
}
