package lanes

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"lockbench/driver"
	"lockbench/nemesis"
	"lockbench/rig"
	"lockbench/script"
)

// largestWave is for processes. Its lanes take each step at once, which a larger one would crowd.
const largestWave = 48

// thaws is how many waves the plays of one script that freezes are spread over. All in a
// process wake at once, and so mostly win or lose a race together.
const thaws = 5

// job is a script that is waiting for a lane.
type job struct {
	index int
	share
	lead float64
	// processes are those that its wave needs to itself.
	processes int64
	// lanes is what it counts as, which is more than one with a large crowd.
	lanes int
}

// share is the same for jobs that can go in one wave.
type share struct {
	beat nemesis.Beat
	thaw int
}

func lanesOf(jobs []job) (lanes int) {
	for _, j := range jobs {
		lanes += j.lanes
	}
	return lanes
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
	copies := map[string]int{}
	for i, s := range scripts {
		j := job{index: i, processes: int64(len(nemesis.Detached(s))), lanes: max(1, s.CrowdSize()/script.UsualCrowd)}
		if j.beat, j.lead = nemesis.BeatOf(s); s.Has(script.Freeze) && !j.beat.Servers {
			text := strings.Join(s.Lines(), "\n")
			j.thaw = copies[text] % thaws
			copies[text]++
		}
		b.again = append(b.again, j)
	}
	for len(b.again) > 0 && ctx.Err() == nil {
		jobs := b.again
		b.again = nil
		b.dispatch(ctx, jobs)
	}
	return context.Cause(ctx)
}

// dispatch plays the jobs. Waves that hit servers need them to themselves, and so come
// last unless they have their own.
func (b *batch) dispatch(ctx context.Context, jobs []job) {
	alone, onProcesses, onServers := sortOut(jobs)
	if b.second != nil {
		b.running.Go(func() { b.hitServers(ctx, onServers) })
	}
	for ctx.Err() == nil && len(alone)+len(onProcesses) > 0 {
		// Processes to hit are scarce, and others go ahead of a wave that has to wait for one.
		switch {
		case len(alone) == 0 && b.apart.Acquire(ctx, onProcesses[0][0].processes) == nil,
			len(alone) > 0 && len(onProcesses) > 0 && onProcesses[0][0].index < alone[0].index &&
				b.apart.TryAcquire(onProcesses[0][0].processes):
			most := min(b.governor.most(), b.most)
			b.start(ctx, b.site, take(&onProcesses, min(most, largestWave, max(Few, most/4))), &b.running)
		case len(alone) > 0:
			b.start(ctx, b.site, alone[:1], &b.running)
			alone = alone[1:]
		}
	}
	if b.running.Wait(); b.second == nil {
		b.hitServers(ctx, onServers)
	}
}

// hitServers plays one wave after another, each as large as can be: an outage takes as
// long for one lane as for a hundred.
func (b *batch) hitServers(ctx context.Context, groups [][]job) {
	if len(groups) == 0 || b.outage.Acquire(ctx, 1) != nil {
		return
	}
	defer b.outage.Release(1)
	site, err := b.siteToHit(ctx)
	if err != nil {
		b.stop(err)
	}
	for ctx.Err() == nil && len(groups) > 0 && b.apart.Acquire(ctx, groups[0][0].processes) == nil {
		var wave sync.WaitGroup
		b.start(ctx, site, take(&groups, min(b.governor.mostEver(), b.most)), &wave)
		wave.Wait()
	}
}

// sortOut groups the jobs that can share a wave, and keeps their order.
func sortOut(jobs []job) (alone []job, onProcesses, onServers [][]job) {
	places := map[share]int{}
	for _, j := range jobs {
		groups := &onProcesses
		if j.beat.Steps == "" {
			alone = append(alone, j)
			continue
		} else if j.beat.Servers {
			groups = &onServers
		}
		if _, known := places[j.share]; !known {
			places[j.share], *groups = len(*groups), append(*groups, nil)
		}
		(*groups)[places[j.share]] = append((*groups)[places[j.share]], j)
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
func (b *batch) start(ctx context.Context, site *rig.Site, jobs []job, running *sync.WaitGroup) {
	if !b.governor.await(ctx, lanesOf(jobs), b.most, jobs[0].beat.Servers) {
		b.apart.Release(jobs[0].processes)
		return
	}
	running.Go(func() {
		defer b.apart.Release(jobs[0].processes)
		b.playWave(ctx, site, jobs)
	})
}

func (b *batch) playWave(ctx context.Context, site *rig.Site, jobs []job) {
	var apart []*driver.Process
	for range jobs[0].processes {
		process, err := b.hosts.borrow(ctx)
		if err != nil {
			b.stop(err)
			b.governor.opened(lanesOf(jobs), 0)
			b.governor.leave(lanesOf(jobs))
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
	for _, j := range jobs {
		lane := &lane{
			Lanes: b.Lanes, site: site, weight: j.lanes, script: b.scripts[j.index], prefix: site.NewPrefix(), wave: wave, apart: apart,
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
	running := b.governor.leave(j.lanes)
	switch {
	case errors.Is(err, errNotOpen) && !stopped && (running > 1 || b.governor.most() > 1):
		// The servers or the driver may not admit so many clients.
		b.governor.capAt(running * 3 / 4)
		b.again = append(b.again, j)
	case err != nil:
		b.stop(err)
	}
}
