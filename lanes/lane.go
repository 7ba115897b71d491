package lanes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lockbench/checker"
	"lockbench/driver"
	"lockbench/history"
	"lockbench/link"
	"lockbench/lock"
	"lockbench/nemesis"
	"lockbench/rig"
	"lockbench/script"
	"lockbench/workload"
)

// lane is one play of one script.
type lane struct {
	*Lanes
	// site is the one that it plays on, of the lanes' one or two.
	site   *rig.Site
	script script.Script
	// weight is how many lanes it counts as.
	weight int
	prefix string
	wave   *nemesis.Wave
	// apart are the wave's processes, for the script's detached clients in order.
	apart []*driver.Process
	// headStart is what the other lanes of the wave need before the first shared step.
	headStart time.Duration
}

// errNotOpen is wrapped by the error of a lane whose clients could not be opened.
var errNotOpen = errors.New("a lane could not open")

var errViolation = errors.New("the play was stopped after a violation")

// run tells the whole play. One that was interrupted has no verdict.
func (l *lane) run(ctx context.Context) (play *Play, err error) {
	t := l.troupe()
	header := history.Header{Format: history.Format, Version: history.Version, Trial: l.site.Trial(len(t.names))}
	header.Trial.Script, header.Trial.Clients, header.Trial.Sharing = l.script.Lines(), t.names, t.sharing

	log, homes := newLog(), l.homes(t)
	defer homes.vacateAll()
	clients, err := l.open(ctx, log, t, homes)
	defer func() { err = errors.Join(err, clients.Dismiss()) }()
	if err != nil {
		return nil, errors.Join(err, l.wave.Leave(ctx))
	}
	l.wave.Gather()
	if l.headStart > 0 {
		select {
		case <-time.After(l.headStart):
		case <-ctx.Done():
		}
	}

	judge, _ := checker.New(header, checker.Options{}) // Normalize has checked the model
	stage := clients.Stage()
	stage.Setting, stage.Cast, stage.Crowd, stage.Wave, stage.RecordsSteps = l.setting, t.cast, t.crowd, l.wave, true
	crowded := l.governor.watchCrowding()
	if err := l.record(ctx, stage, clients, log, judge); err != nil {
		return nil, err
	}
	report := judge.Finish()
	if report.SetupError == "" {
		l.worked.Store(true)
	} else if !l.worked.Load() {
		return nil, fmt.Errorf("nothing was granted, and every attempt ended in: %s", report.SetupError)
	}
	play = &Play{Header: header, Events: log.since(0), Report: report, crowded: crowded()}
	play.Header.Hang = l.inspect(ctx, play, clients, log)
	return play, nil
}

func (l *lane) homes(t troupe) *homes {
	h := &homes{hosts: l.hosts, apart: map[int]crew{}}
	for i, client := range nemesis.Detached(l.script) {
		h.apart[t.sharing.Client(t.cast[client])] = l.hosts.crewOf(l.apart[i])
	}
	return h
}

// tagLength is how much of a lane's prefix also marks its keys. That keeps lanes
// apart even on a lock that ignores the prefix.
const tagLength = 8

// open returns clients to close, also with an error.
func (l *lane) open(ctx context.Context, log *log, t troupe, homes *homes) (*rig.Clients, error) {
	lease := l.setting.Lease
	load := workload.Load{
		Workers: len(t.names), Sharing: t.sharing, Keys: 1, Tag: l.prefix[len(l.prefix)-tagLength:],
		Hold: workload.Span{Min: lease / 400}, Backoff: lease / 100, Downgrades: l.script.Has(script.Downgrade),
	}
	clients := l.site.NewClients(l.prefix, load, homes, log)
	clients.OnLink = func(worker int, on *link.Link) {
		// No step aims at the crowd's messages, and they would leave the others' no room.
		if !slices.Contains(t.crowd, worker) {
			log.tap(worker, on, l.site.Subject.Service, l.site.Topology.Nodes)
		}
	}

	l.opening <- struct{}{}
	began := time.Now()
	defer func() {
		l.governor.opened(l.weight, time.Since(began))
		<-l.opening
	}()
	err := clients.Start(ctx)
	if err != nil && !errors.As(err, new(lock.LackError)) { // which fewer lanes would not help
		err = fmt.Errorf("%w: %w", errNotOpen, err)
	}
	return clients, err
}

// record plays the script, has the judge see the whole history, and returns what
// spoiled it, if anything.
func (l *lane) record(ctx context.Context, stage nemesis.Stage, clients *rig.Clients, log *log, judge *checker.Checker) error {
	defer l.logs.add(log)()
	playing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	judged, ending := 0, false
	catchUp := func() {
		clients.Traffic.Sample()
		events := log.since(judged)
		judge.Feed(events)
		judged += len(events)
		ending = ending || slices.ContainsFunc(events, func(e history.Event) bool {
			return e.Op == history.Step && e.Detail.Step > len(l.script.Steps)
		})
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		ticker := time.NewTicker(l.site.SampleEvery())
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
			case err := <-clients.Failed():
				stop(err)
			case <-playing.Done():
				return
			}
			if catchUp(); ending && judge.Failed() {
				stop(errViolation)
			}
		}
	})

	clients.Journal.Note(history.Steer, history.Invoke, nil)
	cause := nemesis.Play(playing, stage, l.script)
	if playing.Err() != nil {
		cause = context.Cause(playing)
	}
	stop(nil)
	watching.Wait()
	clients.Silence()
	clients.Journal.Note(history.Steer, history.OK, nil)
	clients.Traffic.Sample()
	clients.Journal.End(cause)
	judge.Feed(log.since(judged))
	if errors.Is(cause, errViolation) || errors.Is(cause, workload.ErrStuck) {
		return nil
	}
	return cause
}
