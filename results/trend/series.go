package trend

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/compare"
	"lockbench/results/internal/words"
)

const (
	// mostNamed is how many of a kind a note names.
	mostNamed = 3

	unfinished = "unfinished"
	violation  = "with a violation"
)

// lock is the runs of one lock with one number of workers.
type lock struct {
	name string
	// series has one for each set-up, in the order in which they began.
	series []*Series
	// stray is the lock's latest run, if that is spoilt and its set-up has no series.
	stray *Point
}

// sort puts each lock of each run in its series.
func (t *Trend) sort(runs []*Run) (locks []*lock) {
	byName, bySetup := map[string]*lock{}, map[[2]string]*Series{}
	for _, r := range runs {
		if len(r.summary.Trials) == 0 {
			t.leaveOut(r.Path, "with no trial", "")
		}
		for _, row := range r.summary.Rows() {
			p, name := pointOf(r, row), nameOf(row[0])
			if byName[name] == nil {
				byName[name] = &lock{name: name}
				locks = append(locks, byName[name])
			}
			l, key := byName[name], [2]string{name, compare.Yardstick(row[0])}
			s, flaw := bySetup[key], p.flaw()
			if l.stray = nil; flaw != "" {
				t.leaveOut(r.Path, flaw, name)
			}
			switch {
			case flaw != "" && s == nil:
				l.stray = &p
			case flaw != "":
				s.spoilt = &p
			case s == nil:
				s = &Series{Name: name, Recipe: row[0].Recipe, Variant: row[0].Variant, Workers: row[0].Workers, Runs: []Point{p}}
				bySetup[key], l.series = s, append(l.series, s)
			default:
				s.Runs, s.spoilt = append(s.Runs, p), nil
			}
		}
	}
	return locks
}

// nameOf tells drivers apart by their servers, since all are called the same.
func nameOf(t *results.Trial) string {
	if t.Recipe == "driver" && t.Setup.Backend != "" {
		return t.Name() + " on " + t.Setup.Backend
	}
	return t.Name()
}

func pointOf(r *Run, row results.Row) Point {
	p := Point{Run: r, Values: map[string]float64{}, row: row}
	for _, rule := range compare.Rules() {
		if values := row.Values(rule.Metric); len(values) > 0 {
			p.Values[rule.Name] = results.Median(values)
		}
	}
	return p
}

// flaw says why the point's figures cannot be trusted, or is empty.
func (p Point) flaw() string {
	first := compare.Yardstick(p.row[0])
	switch {
	case p.row.Verdict() == checker.Fail:
		return violation
	case p.summary.Error != "":
		return unfinished
	case p.row.Verdict() != checker.Pass:
		return "inconclusive"
	case slices.ContainsFunc(p.row, cutShort):
		return "cut short"
	case len(p.Values) == 0:
		return "with no figures"
	case slices.ContainsFunc(p.row[1:], func(t *results.Trial) bool { return compare.Yardstick(t) != first }):
		return "with repeats of unlike set-ups"
	}
	return ""
}

// cutShort tells a trial that was interrupted, and yet earned its pass.
func cutShort(t *results.Trial) bool { return t.MeasuredNS < t.Load.DurationNS/10*9 }

func (s *Series) latest() Point { return s.Runs[len(s.Runs)-1] }

// noteApart says what keeps the series from being joined to an earlier one of its lock.
func (s *Series) noteApart(earlier *Series) {
	var reasons []string
	for _, d := range compare.Differences(earlier.latest().row[0], s.Runs[0].row[0]) {
		if d.Yardstick {
			reasons = append(reasons, d.String())
		}
	}
	s.Notes = append(s.Notes, fmt.Sprintf("Not joined to %s. They differ in %s.", earlier.Name, strings.Join(reasons, "; and in ")))
}

// noteChanges names what else differs from one run to the next, which may be the cause of a step.
func (s *Series) noteChanges() {
	var conditions []string
	changes := map[string][]string{}
	add := func(condition, change string) {
		if changes[condition] == nil {
			conditions = append(conditions, condition)
		}
		changes[condition] = append(changes[condition], change)
	}
	for i, p := range s.Runs[1:] {
		for _, d := range compare.Differences(s.Runs[i].row[0], p.row[0]) {
			add(d.Name, fmt.Sprintf("from %s to %s at %s", d.From, d.To, p.Name()))
		}
		if s.Recipe == "driver" && !slices.Equal(s.Runs[i].drivers, p.drivers) {
			add("driver's command", "at "+p.Name())
		}
	}
	for _, condition := range conditions {
		s.Notes = append(s.Notes, fmt.Sprintf("Joined, though the %s changed %s.", condition, some(changes[condition])))
	}
}

// noteLoad names the steps at which the machine became much more or less busy, which may be their cause.
func (s *Series) noteLoad() {
	const much = 0.25
	busy := func(runs []Point) (shares []float64) {
		for _, p := range runs {
			if cpu := p.row[0].CPU; cpu != nil {
				shares = append(shares, cpu.Machine)
			}
		}
		return shares
	}
	var places []int
	for _, f := range s.Figures {
		for _, step := range f.Steps {
			places = append(places, step.Index)
		}
	}
	slices.Sort(places)
	var changes []string
	for _, i := range slices.Backward(slices.Compact(places)) {
		before, after := busy(s.Runs[i-shortest:i]), busy(s.Runs[i:i+shortest])
		if len(before) == 0 || len(after) == 0 {
			continue
		}
		if was, is := results.Median(before), results.Median(after); math.Abs(is-was) > much {
			changes = append(changes,
				fmt.Sprintf("from %s to %s busy at %s", words.Percent(was), words.Percent(is), s.Runs[i].Name()))
		}
	}
	if len(changes) > 0 {
		s.Notes = append(s.Notes, "Other load may explain a step: the machine went "+some(changes)+".")
	}
}

// driversOf returns the commands of a run's drivers.
func driversOf(command string) (drivers []string) {
	all, _ := shellquote.Split(command)
	for i := 1; i < len(all); i++ {
		if all[i-1] == "--driver" || all[i-1] == "--variant" {
			drivers = append(drivers, all[i])
		}
	}
	return drivers
}

// some lists the first few items, and counts the rest.
func some(items []string) string {
	if len(items) > mostNamed {
		items = append(slices.Clone(items[:mostNamed]), fmt.Sprint(len(items)-mostNamed, " more"))
	}
	return words.List(items)
}
