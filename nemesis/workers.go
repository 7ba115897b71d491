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

// others are the workers but for those named.
func (p *player) others(but ...int) []int {
	left := make([]bool, p.Clients.Count())
	for _, worker := range but {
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

// victimsSoFar are the workers that a fault has hit on their own.
func (p *player) victimsSoFar() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.victims)
}
