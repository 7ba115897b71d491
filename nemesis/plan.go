package nemesis

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"lockbench/script"
)

// Plan is an endless series of scripts, fixed by the request, the setting and the
// seed. A run plays as many as fit its duration.
type Plan struct {
	setting       Setting
	seed          int64
	asked, shaped []Spec
	all           bool
	patterns      []pattern
}

// Plan checks that the request can apply, and lays it out.
func (r Request) Plan(setting Setting, seed int64) (*Plan, error) {
	asked, shaped, err := r.resolve(setting)
	if err != nil {
		return nil, err
	}
	return &Plan{setting: setting, seed: seed, asked: asked, shaped: shaped, all: r.all, patterns: setting.patterns(shaped)}, nil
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

// Untried names the kinds that the plan leaves out, but for other backends' own.
func (p *Plan) Untried() []string {
	var names []string
	for _, d := range Kinds() {
		kind := Spec{Kind: d.Name}
		if !slices.ContainsFunc(p.shaped, kind.covers) && (!kind.ofService() || p.setting.offers(d.Name)) {
			names = append(names, string(d.Name))
		}
	}
	return names
}

// Needs is what must be made ready for the plan.
func (p *Plan) Needs() Needs { return needsOf(p.shaped) }

// Empty says whether the plan has no faults at all.
func (p *Plan) Empty() bool { return len(p.shaped) == 0 }

// Shortest is the least time in which each fault that was asked for could be tried once.
func (p *Plan) Shortest() (total time.Duration) {
	for _, spec := range p.asked {
		var times []time.Duration
		for _, next := range p.patterns {
			if !next.rare && spec.covers(next.specs[0]) {
				times = append(times, p.estimate(next))
			}
		}
		total += slices.Min(times)
	}
	return total
}

// Usual is how long a trial should last if the user does not say: for all faults,
// long enough to reach every target.
func (p *Plan) Usual() time.Duration {
	if !p.all {
		return p.timeFor(p.asked, pattern.isDue)
	}
	var total time.Duration
	for _, next := range p.patterns {
		if !next.rare {
			total += p.estimate(next)
		}
	}
	return total * 11 / 10 // for a lock that recovers slowly
}

// AskForEveryTarget makes a pass of all faults depend on each of their targets.
func (p *Plan) AskForEveryTarget() {
	if p.all {
		p.asked = slices.Clone(p.shaped)
	}
}

// timeFor is about how long it takes to try each of some faults once, playing what is wanted.
func (p *Plan) timeFor(owed []Spec, wanted func(pattern, []Spec) bool) (total time.Duration) {
	owed = slices.Clone(owed)
	for _, next := range p.round(p.random(), true) {
		if wanted(next, owed) {
			total += p.estimate(next)
			owed = without(owed, next.specs)
		}
	}
	return total
}

// isDue says that the first round has a pattern played, whatever the time, while
// those faults are owed: it shows one of them, or is among the most telling. The
// quickest are played in any case.
func (p pattern) isDue(owed []Spec) bool {
	return p.rank == rankWalks || p.shows(owed) || p.rank < rankRest && len(owed) > 0
}

func (p pattern) shows(specs []Spec) bool {
	return len(without(slices.Clone(specs), p.specs)) < len(specs)
}

// without deletes the specs that cover one of those shown.
func without(specs, shown []Spec) []Spec {
	return slices.DeleteFunc(specs, func(spec Spec) bool { return slices.ContainsFunc(shown, spec.covers) })
}

func (p *Plan) random() *rand.Rand { return rand.New(rand.NewPCG(uint64(p.seed), 0x6e656d65736973)) }

// series yields each pattern with its round, counted from 1.
func (p *Plan) series() iter.Seq2[int, pattern] {
	return func(yield func(int, pattern) bool) {
		random := p.random()
		for round := 1; !p.Empty(); round++ {
			for _, next := range p.round(random, round == 1) {
				if !yield(round, next) {
					return
				}
			}
		}
	}
}

// round has every target at least once. The first puts the most telling first, and
// later ones add some of the rare patterns.
func (p *Plan) round(random *rand.Rand, first bool) []pattern {
	round := slices.DeleteFunc(slices.Clone(p.patterns), func(next pattern) bool {
		return next.rare && (first || random.IntN(3) > 0)
	})
	random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
	if first {
		slices.SortStableFunc(round, func(a, b pattern) int { return cmp.Compare(a.rank, b.rank) })
	}
	return round
}

// calm is the undisturbed time after a pattern.
func (p *Plan) calm(after pattern) time.Duration {
	switch {
	case after.specs[0].hitsServers():
		return min(p.setting.Topology.Failover, 500*time.Millisecond) + 100*time.Millisecond
	case after.walks():
		return 0
	default:
		return 100 * time.Millisecond
	}
}

// estimate is how long a pattern takes with a lock that recovers promptly.
func (p *Plan) estimate(next pattern) time.Duration {
	const steering = 250 * time.Millisecond
	total := steering + p.calm(next)
	for _, step := range next.script(1, true).Steps {
		switch total += p.setting.leases(step.Waits()); {
		case step.Until == script.Failover:
			total += p.setting.Topology.Failover * 3 / 2
		case step.Verb == script.Kill && step.Who.IsClient(), step.Verb == script.Blackhole:
			total += p.setting.Lease
		}
	}
	return total
}
