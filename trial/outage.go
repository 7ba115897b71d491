package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"lockbench/nemesis"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/workload"
)

// The default of OutageRequest.Tries, and its limit.
const (
	UsualTries = 5
	MaxTries   = 1000
)

// fewestForOutage are a holder, a waiter, and one to go on asking.
const fewestForOutage = 3

// OutageRequest asks how long locks go without a grant under each of some faults.
type OutageRequest struct {
	// Scenario gives the faults. Of its load, only the most workers and the timeout play a part.
	Scenario scenario.Scenario
	Tries    int
	// Max, if set, fails a lock with a longer outage.
	Max time.Duration
	// Usual takes the scenario's faults as those to choose the usual ones from, as
	// nemesis.Request.UsualOutages does. It is implied if there are none.
	Usual bool
}

// ErrNoOutage says that none of the faults can apply to a lock.
var ErrNoOutage = errors.New("there is no outage to time")

// outage is what makes a trial the tries of one fault.
type outage struct {
	OutageRequest
	fault   nemesis.Spec
	leftOut []string
	tries   []results.Try
}

// PrepareOutage lays out a trial for each lock and fault.
func PrepareOutage(ctx context.Context, request OutageRequest, subjects []rig.Subject) (*Series, error) {
	s, d := request.Scenario, scenario.Default()
	s.Keys, s.KeyChoice, s.Hold, s.Think, s.Rate, s.Duration, s.Repeat = d.Keys, d.KeyChoice, d.Hold, d.Think, 0, 0, 1
	err := errors.Join(s.Normalize(),
		scenario.Within("tries", request.Tries, 1, MaxTries), scenario.Within("max-outage", request.Max, 0, time.Hour))
	if err != nil {
		return nil, err
	}
	s.Workers = []int{slices.Max(s.Workers)}
	if err := scenario.Within("workers", s.Workers[0], fewestForOutage, scenario.MaxWorkers); err != nil {
		return nil, err
	}
	series := &Series{Scenario: s}
	layouts, err := rig.Sketch(&series.Scenario, subjects)
	if err != nil {
		return nil, err
	}
	for i := range layouts {
		if err := series.addOutages(request, &layouts[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", layouts[i].Subject.Name, err)
		}
	}
	err = rig.ChooseRuntime(ctx, layouts, series.building)
	series.Command = request.command(series)
	if s.Warmup == scenario.AutoWarmup {
		series.Scenario.Warmup = scenario.ShortWarmup
	}
	return series, err
}

func (s *Series) addOutages(request OutageRequest, layout *rig.Layout) (err error) {
	names, workers := s.Scenario.Nemesis, s.Scenario.Workers[0]
	if len(names) == 0 {
		names, request.Usual = []string{"all"}, true
	}
	asked, _ := nemesis.Parse(names) // Normalize has checked them
	setting := layout.Setting(workers)
	faults, leftOut := asked.UsualOutages(setting)
	if !request.Usual {
		leftOut = nil
		if faults, err = asked.Outages(setting); err != nil {
			return err
		}
	}
	if len(faults) == 0 {
		return fmt.Errorf("%w: no fault that takes a server or a client away can apply", ErrNoOutage)
	}
	for _, fault := range faults {
		t := trial{Series: s, layout: layout, workers: workers, repeat: 1, seed: s.Scenario.Seed}
		t.faults, _ = nemesis.Parse([]string{fault.String()})
		t.outage = &outage{OutageRequest: request, fault: fault, leftOut: leftOut}
		if t.draft, err = t.plan(setting); err != nil {
			return err
		}
		s.trials = append(s.trials, t)
	}
	return nil
}

func (r OutageRequest) command(series *Series) string {
	s, words := series.Scenario, []string{"bench", "outage"}
	if r.Tries != UsualTries {
		words = append(words, "--tries", strconv.Itoa(r.Tries))
	}
	if r.Max > 0 {
		words = append(words, "--max-outage", r.Max.String())
	}
	if r.Usual && len(s.Nemesis) > 0 {
		s.Nemesis = nil
		for _, t := range series.trials {
			s.Nemesis = append(s.Nemesis, t.outage.fault.String())
		}
	}
	return s.WithFlags(words...)
}

// patience is how long a fault is kept in force with no grant. It leaves room for a slow
// failover and the leases that follow it, and is long enough to tell whether Max is met.
func (o *outage) patience(site *rig.Site) time.Duration {
	return max(10*time.Second, 3*site.Config.Lease+3*site.Topology.Failover, o.Max)
}

// run makes the tries. One is enough to show that a lock is down for as long as its only server is.
func (o *outage) run(ctx context.Context, r *recording, load nemesis.Workload) error {
	fault := r.plan.Outage(r.clients.Stage(), load)
	for n := 1; n <= o.Tries; n++ {
		r.enter(fmt.Sprintf("try %d of %d", n, o.Tries))
		try, err := fault.Try(ctx, o.patience(r.site))
		if ctx.Err() != nil || err != nil && !errors.Is(err, workload.ErrStuck) {
			return cmp.Or(context.Cause(ctx), err) // its outage was cut short too
		}
		if o.tries = append(o.tries, results.Try(try)); err != nil || try.UntilHealed && len(r.site.Topology.Members()) == 1 {
			return err
		}
	}
	return nil
}

func (o *outage) conclude(t *results.Trial) {
	t.Notes = append(t.Notes, o.leftOut...)
	t.JudgeOutage(o.fault.String(), o.tries, o.Max)
}
