// Package lanes plays many scripts at once. The servers start once. Each play has
// a lane: new clients, links, prefix and keys, and a history of its own. Plays
// that hit servers or processes go in waves, so that one fault serves them all.
package lanes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/nemesis"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/script"
	"lockbench/workload"
)

// Options say what lanes are to be ready for.
type Options struct {
	// Most is how many lanes run at once, as far as descriptors and the lock allow.
	// With 0 their number follows the stall meter.
	Most int
	// Scripts are like those that will be played.
	Scripts []script.Script
	// Needs are those of further scripts.
	Needs nemesis.Needs
	// AnyModel says that the scripts are made for the scenario's model and shared clients.
	AnyModel bool
	// SecondSite starts further servers for the scripts that hit servers, if it can, so
	// that those play beside the rest.
	SecondSite bool
}

// Play is one script, played and judged.
type Play struct {
	Header history.Header
	Events []history.Event
	Report checker.Report

	// crowded says that more than a few lanes ran beside it.
	crowded bool
}

// Lanes are a lock's running servers and drivers.
type Lanes struct {
	site     *rig.Site
	second   *secondSite // or nil
	setting  nemesis.Setting
	needs    nemesis.Needs
	hosts    *hosts
	governor *governor
	logs     logs
	// opening lets only a few lanes open their clients at a time.
	opening chan struct{}
	// apart counts the processes that waves have to themselves.
	apart *semaphore.Weighted
	// outage admits one wave on servers at a time.
	outage *semaphore.Weighted
	// independence is found out once, before lanes first run side by side.
	independence sync.Once
	// worked says that some play has shown the set-up to work. One that then has nothing
	// but errors is only inconclusive.
	worked atomic.Bool
	// sound ends when a server dies or a driver breaks.
	sound context.Context
	spoil context.CancelCauseFunc

	stopMeter context.CancelFunc
	metering  sync.WaitGroup
}

const openAtOnce = 8

// Check says why a script cannot apply to a lock and its servers.
func Check(layout rig.Layout, s script.Script) error { return layout.Setting(2).Allows(s) }

// Unsearchable refuses a normalized scenario of which a search for the bugs of a mutex would prove little.
func Unsearchable(s *scenario.Scenario) error {
	const instead = "use bench run with --nemesis all, or bench replay"
	switch {
	case s.Kind().Ability() != "":
		return fmt.Errorf("the search has no scripts for --model %s yet; %s", s.Model, instead)
	case s.WorkersPerClient > 1:
		return fmt.Errorf("the search has no scripts for --workers-per-client yet; %s", instead)
	}
	return nil
}

// Open starts the servers and the drivers, which keep their logs in dir. The
// caller must Close what it returns.
func Open(ctx context.Context, layout rig.Layout, dir string, options Options) (*Lanes, error) {
	if err := Unsearchable(layout.Scenario); err != nil && !options.AnyModel {
		return nil, err
	}
	l := &Lanes{needs: nemesis.NeedsOf(options.Scripts...), opening: make(chan struct{}, openAtOnce)}
	l.needs.Mesh, l.needs.Processes = l.needs.Mesh || options.Needs.Mesh, l.needs.Processes || options.Needs.Processes
	l.apart, l.outage = semaphore.NewWeighted(mostApart), semaphore.NewWeighted(1)
	l.governor = newGovernor(options.Most, layout, options.Scripts)
	l.logs.onStall = l.governor.stalled
	l.hosts = newHosts(layout, dir, func(late time.Duration) { workload.RecordStall(&l.logs, late) })
	metering, stop := context.WithCancel(context.Background())
	l.stopMeter = stop

	var starting sync.WaitGroup
	var siteErr, hostsErr error
	starting.Go(func() { hostsErr = l.hosts.warm(ctx, l.needs.Processes) })
	needs := l.needs
	if options.SecondSite && layout.OwnServers() && layout.Subject.Service != nil {
		l.second, needs.Mesh = &secondSite{dir: filepath.Join(dir, "faulted")}, false
	}
	l.site, siteErr = layout.Open(ctx, dir, needs)
	starting.Wait()
	if err := cmp.Or(siteErr, hostsErr); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	l.setting = l.site.Setting(2, l.hosts.anyCrew()...)
	if err := l.check(options.Scripts); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	l.metering.Go(func() { workload.MeterStalls(metering, &l.logs) })
	l.metering.Go(func() { l.governor.run(metering) })
	l.sound, l.spoil = context.WithCancelCause(metering)
	l.watch(l.site.Cluster.Died())
	l.watch(l.hosts.Broken())
	return l, nil
}

// watch spoils the lanes at the first error.
func (l *Lanes) watch(errs <-chan error) {
	l.metering.Go(func() {
		select {
		case err := <-errs:
			l.spoil(err)
		case <-l.sound.Done():
		}
	})
}

func (l *Lanes) check(scripts []script.Script) error {
	needs := nemesis.NeedsOf(scripts...)
	if needs.Mesh && !l.needs.Mesh || needs.Processes && !l.needs.Processes {
		return errors.New("the lanes were not opened for such scripts")
	}
	for _, s := range scripts {
		if err := l.setting.Allows(s); err != nil {
			return err
		}
	}
	return nil
}

// Play plays the scripts, and hands each play to a function, with its script's
// place, one call at a time. A failure among many lanes comes last, once it has been
// tried among few. After an error or an interruption some plays are missing.
func (l *Lanes) Play(ctx context.Context, scripts []script.Script, each func(i int, p Play)) error {
	suspects := newSuspects(scripts, each)
	defer suspects.release()
	if err := l.Explore(ctx, scripts, suspects.sift); err != nil {
		return err
	}
	return suspects.confirm(ctx, l)
}

// Explore is Play, but hands on each play as it is. Scripts start in their order, and
// those of a wave with its first. Calls may overlap, but one with a script that hits servers
// only if there is a second site.
func (l *Lanes) Explore(ctx context.Context, scripts []script.Script, each func(i int, p Play)) error {
	return l.play(ctx, Most, scripts, each)
}

// AmongFew is Explore with so few lanes that they cannot disturb each other.
func (l *Lanes) AmongFew(ctx context.Context, scripts []script.Script, each func(i int, p Play)) error {
	return l.play(ctx, Few, scripts, each)
}

func (l *Lanes) play(ctx context.Context, most int, scripts []script.Script, each func(int, Play)) (err error) {
	if err := l.check(scripts); err != nil {
		return err
	}
	if len(scripts) > 1 {
		l.independence.Do(func() { err = l.findIndependence(ctx) })
	}
	if err == nil {
		err = l.playAmong(ctx, most, scripts, each)
	}
	return l.blank(err)
}

// Setting is what scripts have to work with here.
func (l *Lanes) Setting() nemesis.Setting { return l.setting }

// ShareServers says whether a script can be played along with another at no further
// cost to the servers: it leaves them alone, or hits them alike.
func ShareServers(s, other script.Script) bool {
	beat, _ := nemesis.BeatOf(s)
	others, _ := nemesis.BeatOf(other)
	return !beat.Servers || beat == others
}

func (l *Lanes) blank(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return errors.New(l.site.Secrets.Blank(err.Error()))
}

// Close ends the drivers and the servers.
func (l *Lanes) Close() error {
	l.stopMeter()
	l.metering.Wait()
	if err := l.closeAll(); err != nil {
		return fmt.Errorf("%s: %w", l.site.Subject.Name, l.blank(err))
	}
	return nil
}

func (l *Lanes) closeAll() error {
	hostsErr := l.hosts.Close()
	var closing errgroup.Group
	closing.Go(l.site.Close)
	closing.Go(l.second.close)
	return errors.Join(hostsErr, closing.Wait())
}
