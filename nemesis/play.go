package nemesis

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"lockbench/cluster"
	"lockbench/history"
	"lockbench/link"
	"lockbench/script"
)

// Clients is what the nemesis needs of the workers.
type Clients interface {
	Count() int
	// State says what a worker is doing, which is empty if it wants nothing, and
	// how often it has been granted a key. GivenUp counts its other requests.
	State(worker int) (phase history.Phase, grants int)
	GivenUp(worker int) int
	// Changed yields when some worker's State may have changed.
	Changed() <-chan struct{}
	// Threads are all the workers of a worker's client, in order.
	Threads(worker int) []int
	// Link is the worker's path to the servers, or nil if there are none.
	Link(worker int) *link.Link

	// Park stops a worker from beginning requests, and Admit has it make one.
	Park(worker int, on bool)
	Admit(worker int, key string)
	// Keep has a worker go on holding unless it is told of a loss.
	Keep(worker int, on bool)
	// Cancel gives up a worker's request, and says whether one was waiting.
	Cancel(worker int) bool
	ModelClients
	// Drain parks all workers and waits until they have been served.
	Drain(ctx context.Context) error

	// Process is that of a worker which Detached names.
	Process(worker int) Process
	// MarkFrozen and Crash record what is about to be done to it, and to the other threads of its client.
	MarkFrozen(worker int, frozen bool)
	Crash(worker int, kill func() error) error
	Revive(ctx context.Context, worker int) error
}

// Process is one in which clients live. Each method returns once its effect has
// been seen.
type Process interface {
	Freeze(context.Context) error
	Thaw() error
	Kill() error
	SetClock(ctx context.Context, offset time.Duration) error
}

// Recorder stamps events.
type Recorder interface{ Record(history.Event) int64 }

// Stage is where a script is played. Its workers are parked and idle.
type Stage struct {
	Setting
	Servers *cluster.Cluster
	// Prefix is where the clients keep their data.
	Prefix   string
	Clients  Clients
	Recorder Recorder
	// Cast has the worker of each named client. Crowd are the workers of the crowd.
	Cast  map[script.Actor]int
	Crowd []int
	// Wave shares the faults on servers and processes with other plays. Play leaves it.
	Wave *Wave
	// RecordsSteps says that the history is this script's alone.
	RecordsSteps bool

	// ballast are workers that hold a permit each, and that the script does not see.
	ballast []int
	// faultsBefore counts those in the history so far.
	faultsBefore int
	// lastly, if set, comes between the last step and the ending.
	lastly func(context.Context, *player) error
}

// player plays one script, on one goroutine.
type player struct {
	Stage
	// asks has each worker's latest.
	asks      map[int]ask
	keysUsed  []string
	crowdSize int
	ending    step
	hammering bool
	killed    []int
	strands   map[int][]*link.Cut // by worker
	aims      []*aim
	// unsettled counts the faults that are about to let a message go.
	unsettled atomic.Int32
	// woken yields when a link's goroutine has changed something here.
	woken chan struct{}

	// mu guards the rest, as a fault on a message begins on its link's goroutine.
	mu      sync.Mutex
	faults  []*fault
	victims []int
}

// step is one of a script, with its place, its client's worker and its fault.
type step struct {
	script.Step
	number, worker int
	spec           Spec
}

// Play plays a script and its ending. Whatever it returns, every fault has been
// healed, or is left to the rest of the wave. A step that cannot happen is no
// error, and the play goes on. The error is Drain's if the lock does not recover.
func Play(ctx context.Context, stage Stage, s script.Script) error {
	return newPlayer(stage).play(ctx, s)
}

func newPlayer(stage Stage) *player {
	return &player{Stage: stage, asks: map[int]ask{}, strands: map[int][]*link.Cut{}, woken: make(chan struct{}, 1)}
}

func (p *player) play(ctx context.Context, s script.Script) (err error) {
	defer func() { err = errors.Join(err, p.abandon(ctx)) }()
	// The scripts of a run have no such steps, and its holds are the user's.
	if p.BriefHolds && (p.RecordsSteps || len(p.ballast) > 0) {
		defer p.keepHoldsBrief(ctx)()
	}
	p.crowdSize, p.ending = s.CrowdSize(), step{number: len(s.Steps) + 1}
	p.take(ctx, "", false, p.ballast...)
	for i, next := range s.Steps {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		p.recordStep(i+1, history.Invoke, "")
		spec, _ := specOf(next)
		if err := verbOf(next).play(p, ctx, step{next, i + 1, p.workerOf(next.Who), spec}); err != nil {
			return fmt.Errorf("%s: %w", next, err)
		}
	}
	if p.lastly != nil {
		if err := p.lastly(ctx, p); err != nil {
			return err
		}
	}
	p.recordStep(p.ending.number, history.Invoke, "")
	return p.end(ctx)
}

func (p *player) workerOf(who script.Actor) int {
	if who.IsClient() {
		return p.Cast[who]
	}
	return history.NoWorker
}

// miss records that a step could not happen.
func (p *player) miss(s step, why string) { p.recordStep(s.number, history.Fail, why) }

func (p *player) recordStep(number int, edge history.Type, why string) {
	if p.RecordsSteps {
		p.record(history.Step, edge, &history.Detail{Step: number, Error: why})
	}
}

func (p *player) record(op history.Op, edge history.Type, detail *history.Detail) {
	p.Recorder.Record(history.Event{Worker: history.NoWorker, Op: op, Type: edge, Detail: detail})
}

// leases turns a script's time into the clock's.
func (s Setting) leases(n float64) time.Duration { return time.Duration(n * float64(s.Lease)) }
