package nemesis

import (
	"slices"

	"lockbench/history"
)

func (p *player) phase(worker int) history.Phase {
	phase, _ := p.Clients.State(worker)
	return phase
}

func (p *player) grants(worker int) int {
	_, grants := p.Clients.State(worker)
	return grants
}

func (p *player) idle(worker int) bool { return p.phase(worker) == "" }

// granted says whether a worker has had the lock since it last asked.
func (p *player) granted(worker int) bool { return p.grants(worker) > p.asks[worker].grants }

func (p *player) wants(worker int, key string) bool {
	return p.asks[worker].key == key && !p.idle(worker)
}

// someone says whether one of the workers is in that phase.
func (p *player) someone(phase history.Phase, workers []int) bool {
	return slices.ContainsFunc(workers, func(worker int) bool { return p.phase(worker) == phase })
}

// phases are all that the workers are in now.
func (p *player) phases() []history.Phase {
	var phases []history.Phase
	for worker := range p.Clients.Count() {
		if phase := p.phase(worker); phase != "" && !slices.Contains(phases, phase) {
			phases = append(phases, phase)
		}
	}
	return phases
}

// others are the workers but for those named, and for the ballast.
func (p *player) others(but ...int) []int {
	left := make([]bool, p.Clients.Count())
	for _, worker := range but {
		left[worker] = true
	}
	for _, worker := range p.ballast {
		left[worker] = true
	}
	var workers []int
	for worker, out := range left {
		if !out {
			workers = append(workers, worker)
		}
	}
	return workers
}

// first is the worker that stands for a worker's client.
func (s Stage) first(worker int) int { return s.Clients.Threads(worker)[0] }

// firsts has one of the workers for each of their clients.
func (s Stage) firsts(workers []int) (firsts []int) {
	for _, worker := range workers {
		firsts = append(firsts, s.first(worker))
	}
	slices.Sort(firsts)
	return slices.Compact(firsts)
}

// byThread puts every client's first worker before any second one, and so on.
func (s Stage) byThread(workers []int) []int {
	place := func(worker int) int { return slices.Index(s.Clients.Threads(worker), worker) }
	slices.SortStableFunc(workers, func(a, b int) int { return place(a) - place(b) })
	return workers
}

// clientPhase is that of a worker or, if another thread of its client is nearer to holding, of that.
func (p *player) clientPhase(worker int) history.Phase {
	threads := slices.DeleteFunc(slices.Clone(p.Clients.Threads(worker)), func(thread int) bool {
		return slices.Contains(p.ballast, thread)
	})
	for _, phase := range []history.Phase{history.Holding, history.Releasing, history.Waiting} {
		if p.someone(phase, threads) {
			return phase
		}
	}
	return ""
}

// victimsSoFar are the workers that a fault has hit on their own, or with their client.
func (p *player) victimsSoFar() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.victims)
}
