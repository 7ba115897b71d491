package nemesis

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"lockbench/link"
)

// Plan is an endless series of scenes, fixed by the request, the setting and
// the seed. A run plays as many as fit its duration.
type Plan struct {
	setting       Setting
	seed          int64
	asked, shaped []Spec
	all           bool
}

// Plan checks that the request can apply, and lays it out.
func (r Request) Plan(setting Setting, seed int64) (*Plan, error) {
	asked, shaped, err := r.resolve(setting)
	if err != nil {
		return nil, err
	}
	return &Plan{setting: setting, seed: seed, asked: asked, shaped: shaped, all: r.all}, nil
}

// Asked names the faults that must each be confirmed for a pass.
func (p *Plan) Asked() []string { return specNames(p.asked) }

// Planned names every fault of the plan, each with its target.
func (p *Plan) Planned() []string { return specNames(p.shaped) }

func specNames(specs []Spec) []string {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.String())
	}
	return names
}

// Untried names the kinds that the plan leaves out.
func (p *Plan) Untried() []string {
	var names []string
	for _, d := range Kinds() {
		if !p.Uses(d.Name) {
			names = append(names, string(d.Name))
		}
	}
	return names
}

// Uses says whether the plan has faults of a kind.
func (p *Plan) Uses(kind Kind) bool { return slices.ContainsFunc(p.shaped, Spec{Kind: kind}.covers) }

// Empty says whether the plan has no faults at all.
func (p *Plan) Empty() bool { return len(p.shaped) == 0 }

// Needs is about how long it takes to try once each fault that was asked for.
func (p *Plan) Needs() time.Duration {
	var total time.Duration
	for s, required := range p.scenes() {
		if !required {
			break
		}
		total += p.estimate(s)
	}
	return total
}

// Deserves is how long a trial should last if the user does not say: for all
// faults, long enough to reach every target.
func (p *Plan) Deserves() time.Duration {
	if !p.all {
		return p.Needs()
	}
	var total time.Duration
	for _, s := range p.round(p.random(), true) {
		total += p.estimate(s)
	}
	return total * 6 / 5 // for a lock that recovers slowly
}

func (p *Plan) random() *rand.Rand { return rand.New(rand.NewPCG(uint64(p.seed), 0x6e656d65736973)) }

// scene is what happens between two calm periods: one fault, or independent
// ones at the same time.
type scene struct {
	faults []Spec
	// stage and direction aim a fault that hits one message.
	stage     stage
	direction link.Direction
	// held has a holder keep the lock throughout. Otherwise a server fault lands
	// in running traffic, and the lock is released to a faulted waiter.
	held bool
	// keeps has the first worker that is granted the lock during a server fault
	// keep it. Otherwise traffic runs for a while first.
	keeps bool
	// stretch scales how long a server fault lasts.
	stretch float64
	// lingers gives the victim time to reconnect while its successor still holds.
	lingers bool
	// pick chooses among equal workers and nodes.
	pick int
	// rank orders the first round.
	rank int
}

// scenes yields each scene, and whether a run has to get that far.
func (p *Plan) scenes() iter.Seq2[scene, bool] {
	return func(yield func(scene, bool) bool) {
		random := p.random()
		owed := slices.Clone(p.asked)
		for first := true; !p.Empty(); first = false {
			for _, s := range p.round(random, first) {
				if !yield(s, len(owed) > 0) {
					return
				}
				owed = slices.DeleteFunc(owed, func(spec Spec) bool { return slices.ContainsFunc(s.faults, spec.covers) })
			}
		}
	}
}

// round has every shape once. The first puts the most telling first, and later
// ones vary more and overlap more.
func (p *Plan) round(random *rand.Rand, first bool) []scene {
	var scenes []scene
	for _, spec := range p.shaped {
		for _, s := range p.repertoire(spec) {
			s.faults, s.pick, s.stretch = []Spec{spec}, random.IntN(1<<16), 1
			if !first {
				s.held, s.keeps, s.lingers = random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(2) == 0
				s.stretch = []float64{0.3, 1, 1, 1.5}[random.IntN(4)]
			}
			scenes = append(scenes, s)
		}
	}
	random.Shuffle(len(scenes), func(i, j int) { scenes[i], scenes[j] = scenes[j], scenes[i] })
	if first {
		slices.SortStableFunc(scenes, func(a, b scene) int { return cmp.Compare(a.rank, b.rank) })
	}
	return p.overlap(scenes, random, first)
}

// overlap joins faults that hit different parties. Only a cut or frozen client
// is joined to another fault, and each also gets scenes of its own, since one
// fault can clear away what another left.
func (p *Plan) overlap(scenes []scene, random *rand.Rand, first bool) []scene {
	if p.setting.Workers < 3 {
		return scenes // two victims need a third worker to take over
	}
	cutHolder, cutWaiter := Spec{CutClient, Holder}, Spec{CutClient, Waiter}
	for i, s := range scenes {
		var partners []Spec
		switch lead := s.faults[0]; {
		case lead == cutHolder && first:
			partners = []Spec{cutWaiter}
		case first && s.rank < rankRest || random.IntN(3) > 0:
		case lead == cutHolder:
			partners = []Spec{cutWaiter, {PauseClient, Waiter}}
		case lead.Kind.hitsServers():
			partners = []Spec{cutHolder, cutWaiter, {PauseClient, Holder}}
		}
		partners = slices.DeleteFunc(partners, func(spec Spec) bool { return !slices.Contains(p.shaped, spec) })
		if len(partners) > 0 {
			scenes[i].faults = append(s.faults, partners[random.IntN(len(partners))])
		}
	}
	return scenes
}

// outage is how long a server fault lasts: the time for a failover, and then
// for a new leader to end the sessions of clients that it cannot hear.
func (p *Plan) outage(s scene) (failover, rest time.Duration) {
	rest = p.setting.Lease * 11 / 10
	if s.faults[0].Kind == Kill && len(s.faults) == 1 {
		// A quick restart is the harder case: leases granted before are still running.
		rest = p.setting.Lease / 20
	}
	stretched := func(d time.Duration) time.Duration { return time.Duration(float64(d) * s.stretch) }
	return stretched(p.setting.Topology.Failover), stretched(rest)
}

// calm is the undisturbed time after a scene.
func (p *Plan) calm(s scene) time.Duration {
	switch lead := s.faults[0].Kind; {
	case lead.hitsServers():
		return min(p.setting.Topology.Failover, 500*time.Millisecond) + 100*time.Millisecond
	case s.walks():
		return 0
	default:
		return 100 * time.Millisecond
	}
}

// estimate is how long a scene takes with a lock that recovers promptly.
func (p *Plan) estimate(s scene) time.Duration {
	lease := p.setting.Lease
	switch lead := s.faults[0]; {
	case s.walks():
		return 250 * time.Millisecond
	case lead.Shape == Links:
		return lease/2 + p.calm(s)
	case lead.Kind.hitsServers():
		failover, rest := p.outage(s)
		return failover + rest + p.setting.Topology.Failover/2 + p.calm(s)
	default:
		return lease*13/10 + p.calm(s)
	}
}

// walks says whether the scene is a quick fault at each message of its stage.
func (s scene) walks() bool {
	kind := s.faults[0].Kind
	return kind == Cancel || kind == DropReply && s.stage != whileHolding
}
