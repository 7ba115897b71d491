package workload

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"lockbench/history"
	"lockbench/lock"
)

// observing is the phase of a worker that asks who leads.
const observing history.Phase = "observing"

// candidate, with a worker's number, is the name that it campaigns under.
const candidate = "worker-"

func campaign(ctx context.Context, w *worker, r request) (lock.Hold, error) {
	return w.locker.(lock.Elector).Campaign(ctx, r.key.tagged, candidate+strconv.Itoa(w.id))
}

func varyObserving(w *worker, r request) request {
	r.observes = w.random.IntN(4) == 0
	return r
}

// observe asks who leads, and records it if someone does.
func (w *worker) observe(k *key) {
	w.change(func() { w.phase = observing })
	name, err := w.locker.(lock.Elector).Leader(w.ctx, k.tagged)
	number, isOurs := strings.CutPrefix(name, candidate)
	leader, notNumber := strconv.Atoi(number)
	switch {
	case err != nil || name == "":
	case !isOurs || notNumber != nil || leader < 0 || leader >= w.pool.load.Workers+mostProbes:
		w.pool.fail(fmt.Errorf("the lock told of a leader %.40q, and no candidate has that name", name))
	default:
		w.record(observing, history.Event{
			Op: history.Observe, Type: history.Info, Key: k.name, Detail: &history.Detail{Leader: &leader},
		})
	}
	w.change(func() {
		if w.phase = idle; err == nil {
			w.observations++
		}
	})
	w.pool.signal()
}

// Observe has a parked worker ask who leads the election of a key.
func (p *Pool) Observe(worker int, name string) {
	p.admit(worker, request{key: p.named(name), observes: true, onlyObserves: true})
}

// Observations counts the times that a worker has had an answer to that.
func (p *Pool) Observations(worker int) int {
	w := p.workers[worker]
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.observations
}
