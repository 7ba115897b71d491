package lanes

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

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
	most  int
	apart *semaphore.Weighted
	stop  context.CancelCauseFunc

	running sync.WaitGroup
	mu      sync.Mutex
	each    func(int, Play)
	// again has the jobs whose lanes could not open among so many.
	again []job
}

func (l *Lanes) playAll(ctx context.Context, scripts []script.Script, each func(int, Play)) error {
	return l.playAmong(ctx, Most, scripts, each)
}

// playAmong plays the scripts in at most so many lanes.
func (l *Lanes) playAmong(ctx context.Context, most int, scripts []script.Script, each func(int, Play)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	b := &batch{Lanes: l, scripts: scripts, most: most, apart: semaphore.NewWeighted(mostApart), stop: stop, each: each}
	for i, s := range scripts {
		beat, lead := nemesis.BeatOf(s)
		b.again = append(b.again, job{i, beat, lead, int64(len(nemesis.Detached(s)))})
	}
	for len(b.again) > 0 && ctx.Err() == nil {
		jobs := b.again
		b.again = nil
		// A wave that hits servers needs them to itself, so those come last.
		onServers := func(j job) bool { return j.beat.Servers }
		b.dispatch(ctx, slices.DeleteFunc(slices.Clone(jobs), onServers))
		b.running.Wait()
		b.dispatch(ctx, slices.DeleteFunc(jobs, func(j job) bool { return !onServers(j) }))
		b.running.Wait()
	}
	return context.Cause(ctx)
}

// dispatch starts the jobs in order, each with later ones that can share its wave.
// A wave that finds too many processes in use lets later jobs pass.
func (b *batch) dispatch(ctx context.Context, jobs []job) {
	alike := map[nemesis.Beat][]job{}
	for _, j := range jobs {
		alike[j.beat] = append(alike[j.beat], j)
	}
	var postponed [][]job
	for _, next := range jobs {
		waiting := alike[next.beat]
		if len(waiting) == 0 || waiting[0].index != next.index {
			continue // it has gone with an earlier one
		}
		if next.beat.Servers {
			b.running.Wait()
		}
		wave := waiting[:min(len(waiting), b.waveSize(next.beat))]
		alike[next.beat] = waiting[len(wave):]
		if wave[0].processes > 0 {
			postponed = append(postponed, wave)
		} else {
			b.start(ctx, wave)
		}
		for len(postponed) > 0 && b.apart.TryAcquire(postponed[0][0].processes) {
			b.start(ctx, postponed[0])
			postponed = postponed[1:]
		}
	}
	for _, wave := range postponed {
		if b.apart.Acquire(ctx, wave[0].processes) == nil {
			b.start(ctx, wave)
		}
	}
}

func (b *batch) waveSize(beat nemesis.Beat) int {
	most := min(b.governor.most(), b.most)
	switch {
	case beat.Steps == "":
		return 1
	case beat.Servers:
		return most
	default: // a larger wave would leave too many lanes idle until it fits
		return min(most, clientsPerProcess, max(Few, most/6))
	}
}

// start waits for room, and plays a wave whose processes have been counted.
func (b *batch) start(ctx context.Context, jobs []job) {
	if !b.governor.await(ctx, len(jobs), b.most) {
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
			b.conclude(j, play, err)
		})
	}
	playing.Wait()
}

func (b *batch) conclude(j job, play *Play, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if play != nil {
		b.each(j.index, *play)
	}
	running := b.governor.leave()
	switch {
	case errors.Is(err, errNotOpen) && (running > 1 || b.governor.most() > 1):
		// The servers or the driver may not admit so many clients.
		b.governor.capAt(running * 3 / 4)
		b.again = append(b.again, j)
	case err != nil:
		b.stop(err)
	}
}
