package lanes

import (
	"context"
	"errors"
	"sync"
	"time"

	"lockbench/driver"
	"lockbench/nemesis"
	"lockbench/script"
)

// job is a script that is waiting for a lane.
type job struct {
	index int
	beat  nemesis.Beat
	lead  float64
	// processes are those that its wave needs to itself.
	processes int64
}

// batch is some scripts being played.
type batch struct {
	*Lanes
	scripts []script.Script
	// most bounds the lanes, below the governor's limit.
	most int
	stop context.CancelCauseFunc

	running sync.WaitGroup
	mu      sync.Mutex
	each    func(int, Play)
	// again has the jobs whose lanes could not open among so many.
	again []job
}

// playAmong plays the scripts in at most so many lanes.
func (l *Lanes) playAmong(ctx context.Context, most int, scripts []script.Script, each func(int, Play)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(l.sound, func() { stop(context.Cause(l.sound)) })()
	b := &batch{Lanes: l, scripts: scripts, most: most, stop: stop, each: each}
	for i, s := range scripts {
		beat, lead := nemesis.BeatOf(s)
		b.again = append(b.again, job{i, beat, lead, int64(len(nemesis.Detached(s)))})
	}
	for len(b.again) > 0 && ctx.Err() == nil {
		jobs := b.again
		b.again = nil
		b.dispatch(ctx, jobs)
	}
	return context.Cause(ctx)
}

// dispatch plays the jobs. Those that share nothing fill the lanes that waves leave
// free, as processes to hit are scarce. Waves that hit servers need them to
// themselves, and come last.
func (b *batch) dispatch(ctx context.Context, jobs []job) {
	alone, onProcesses, onServers := sortOut(jobs)
	for ctx.Err() == nil && len(alone)+len(onProcesses) > 0 {
		switch {
		case len(onProcesses) > 0 && b.apart.TryAcquire(onProcesses[0][0].processes),
			len(alone) == 0 && b.apart.Acquire(ctx, onProcesses[0][0].processes) == nil:
			// A larger wave would leave too many lanes idle until it fits.
			most := min(b.governor.most(), b.most)
			b.start(ctx, take(&onProcesses, min(most, clientsPerProcess, max(Few, most/4))))
		case len(alone) > 0:
			b.start(ctx, alone[:1])
			alone = alone[1:]
		}
	}
	b.running.Wait()
	for ctx.Err() == nil && len(onServers) > 0 && b.apart.Acquire(ctx, onServers[0][0].processes) == nil {
		b.start(ctx, take(&onServers, min(b.governor.most(), b.most)))
		b.running.Wait()
	}
}

// sortOut groups the jobs that can share a wave, and keeps their order.
func sortOut(jobs []job) (alone []job, onProcesses, onServers [][]job) {
	places := map[nemesis.Beat]int{}
	for _, j := range jobs {
		groups := &onProcesses
		if j.beat.Steps == "" {
			alone = append(alone, j)
			continue
		} else if j.beat.Servers {
			groups = &onServers
		}
		if _, known := places[j.beat]; !known {
			places[j.beat], *groups = len(*groups), append(*groups, nil)
		}
		(*groups)[places[j.beat]] = append((*groups)[places[j.beat]], j)
	}
	return alone, onProcesses, onServers
}

// take removes a wave of at most that size from the first group, whose rest goes last.
func take(groups *[][]job, size int) []job {
	first := (*groups)[0]
	if *groups = (*groups)[1:]; len(first) <= size {
		return first
	}
	*groups = append(*groups, first[size:])
	return first[:size]
}

// start waits for room, and plays a wave whose processes have been counted.
func (b *batch) start(ctx context.Context, jobs []job) {
	if !b.governor.await(ctx, len(jobs), b.most) {
		b.apart.Release(jobs[0].processes)
		return
	}
	prefixes := make([]string, len(jobs))
	for i := range prefixes {
		prefixes[i] = b.site.NewPrefix()
	}
	b.running.Go(func() {
		defer b.apart.Release(jobs[0].processes)
		b.playWave(ctx, jobs, prefixes)
	})
}

func (b *batch) playWave(ctx context.Context, jobs []job, prefixes []string) {
	var apart []*driver.Process
	for range jobs[0].processes {
		process, err := b.hosts.borrow(ctx)
		if err != nil {
			b.stop(err)
			for range jobs {
				b.governor.leave()
			}
			return
		}
		defer b.hosts.giveBack(process)
		apart = append(apart, process)
	}
	var longest float64
	for _, j := range jobs {
		longest = max(longest, j.lead)
	}
	wave := nemesis.NewWave(len(jobs))
	var playing sync.WaitGroup
	for i, j := range jobs {
		lane := &lane{
			Lanes: b.Lanes, script: b.scripts[j.index], prefix: prefixes[i], wave: wave, apart: apart,
			headStart: time.Duration((longest - j.lead) * float64(b.setting.Lease)),
		}
		playing.Go(func() {
			play, err := lane.run(ctx)
			b.conclude(j, play, err, ctx.Err() != nil)
		})
	}
	playing.Wait()
}

func (b *batch) conclude(j job, play *Play, err error, stopped bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if play != nil {
		b.each(j.index, *play)
	}
	running := b.governor.leave()
	switch {
	case errors.Is(err, errNotOpen) && !stopped && (running > 1 || b.governor.most() > 1):
		// The servers or the driver may not admit so many clients.
		b.governor.capAt(running * 3 / 4)
		b.again = append(b.again, j)
	case err != nil:
		b.stop(err)
	}
}
