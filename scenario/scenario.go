// Package scenario says what to run. Each setting is declared once, as a flag,
// and scenario files and the command that repeats a run are derived from that.
package scenario

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"lockbench/checker"
	"lockbench/checker/model"
	"lockbench/nemesis"
	"lockbench/workload"
)

// Limits, all well above real use.
const (
	MaxWorkers = 16_384
	MaxKeys    = 1_000_000
	MaxTrials  = 10_000
	MaxTime    = 30 * 24 * time.Hour
	// MaxServerLatency leaves the servers that bench starts the time to elect a leader.
	MaxServerLatency = 100 * time.Millisecond
	// MinLease is the shortest that a harness with millisecond timers can judge.
	MinLease = 100 * time.Millisecond
)

// DefaultDuration is that of a trial whose faults need no longer.
const DefaultDuration = 10 * time.Second

// AutoWarmup stands for ShortWarmup or, in a run that only times, as long as its
// servers need to reach their full speed.
const AutoWarmup = -time.Nanosecond

// ShortWarmup is enough for connections and caches.
const ShortWarmup = 500 * time.Millisecond

// Scenario is one run. Its fields are the flags of bench run, which Flags
// describes. Start from Default.
type Scenario struct {
	Recipes  []string
	Drivers  []string
	Variants []string
	Backend  string
	Mix      bool
	Model    string

	Workers          []int
	WorkersPerClient int
	Keys             int
	KeyChoice        string
	Hold, Think      workload.Span
	Rate             float64
	Timeout          time.Duration
	Lease            time.Duration
	// Leases has one for each lock of a mix, and makes Lease the longest of them.
	Leases []time.Duration
	// Duration is 0 for DefaultDuration, or as long as the faults need.
	Duration time.Duration
	Warmup   time.Duration
	Repeat   int

	Nemesis        []string
	Latency        time.Duration
	ServerLatency  time.Duration
	Seed           int64
	FailFast       bool
	Require, Allow []string

	// Runtime is empty for local where the servers are installed, else docker.
	Runtime string
	Nodes   int
	Image   string
	Connect []string
	TLS     TLS

	Labels      []string
	Out         string
	JSON, Quiet bool
}

// TLS secures the connections to the servers of Connect.
type TLS struct {
	On            bool
	CA, Cert, Key string
}

// Default has a random seed and the defaults of bench run.
func Default() Scenario {
	return Scenario{
		Workers:          []int{8},
		Model:            model.Mutex.Name,
		WorkersPerClient: 1,
		Keys:             1,
		KeyChoice:        "uniform",
		Hold:             workload.Span{Min: time.Millisecond},
		Lease:            2 * time.Second,
		Warmup:           AutoWarmup,
		Repeat:           1,
		Seed:             1 + rand.Int64N(999_999),
	}
}

// WithoutLoad has the defaults in the place of all that only a trial's workers heed.
func (s Scenario) WithoutLoad() Scenario {
	d := Default()
	s.Workers, s.Keys, s.KeyChoice, s.Hold, s.Think = d.Workers, d.Keys, d.KeyChoice, d.Hold, d.Think
	s.Rate, s.Timeout, s.Warmup, s.Repeat = d.Rate, d.Timeout, d.Warmup, d.Repeat
	return s
}

// WithoutFairness does not require that check, which only a steady load can show.
func (s Scenario) WithoutFairness() Scenario {
	s.Require = slices.Clone(s.Require)
	s.Require = slices.DeleteFunc(s.Require, func(check string) bool { return fold(check) == checker.Fairness })
	return s
}

// Normalize folds the letter case of names, then checks every value.
func (s *Scenario) Normalize() error {
	for _, name := range []*string{&s.KeyChoice, &s.Runtime} {
		*name = fold(*name)
	}
	if !s.BackendIsFile() {
		s.Backend = fold(s.Backend)
	}
	for _, names := range []*[]string{&s.Recipes, &s.Nemesis, &s.Require, &s.Allow} {
		*names = slices.Clone(*names)
		for i, name := range *names {
			(*names)[i] = fold(name)
		}
	}
	if len(s.Leases) > 0 {
		s.Lease = slices.Max(s.Leases)
	}
	kind, modelErr := model.Parse(s.Model)
	if modelErr == nil {
		s.Model = kind.Name
	}
	_, faultsErr := nemesis.Parse(s.Nemesis)
	_, gatesErr := checker.Gates(s.Require, s.Allow)
	_, serversErr := s.Servers()
	_, variantsErr := s.VariantDrivers()
	_, labelsErr := ParseLabels(s.Labels)
	problems := []error{
		faultsErr, gatesErr, serversErr, variantsErr, labelsErr, s.checkCommands(),
		modelErr, Within("workers-per-client", s.WorkersPerClient, 1, MaxWorkers),
		Within("keys", s.Keys, 1, MaxKeys),
		Within("repeat", s.Repeat, 1, MaxTrials),
		Within("nodes", s.Nodes, 0, 9),
		Within("lease", s.Lease, MinLease, time.Hour),
		Within("duration", s.Duration, 0, MaxTime),
		unless(s.Warmup >= AutoWarmup && s.Warmup <= MaxTime, fmt.Sprintf("--warmup is %v; it must be from 0s to %v", s.Warmup, MaxTime)),
		Within("timeout", s.Timeout, 0, MaxTime),
		Within("hold", max(s.Hold.Min, s.Hold.Max), 0, time.Hour),
		Within("think", max(s.Think.Min, s.Think.Max), 0, time.Hour),
		Within("latency", s.Latency, 0, s.Lease),
		unless(s.Timeout == 0 || s.Timeout > 2*s.Latency,
			fmt.Sprintf("--timeout %v leaves no acquire the time for one round trip with --latency %v each way", s.Timeout, s.Latency)),
		Within("server-latency", s.ServerLatency, 0, MaxServerLatency),
		unless(s.ServerLatency == 0 || len(s.Connect) == 0,
			"--server-latency cannot apply with --connect: the links between your own servers are never touched"),
		unless(s.Rate == 0 || s.Rate >= 0.001 && !math.IsInf(s.Rate, 1), "--rate is a number of requests a second, from 0.001 up"),
		unless(s.Rate == 0 || s.Think == workload.Span{}, "--think has no meaning with --rate, which sets when requests fall due"),
		unless(s.KeyChoice == "uniform" || s.KeyChoice == "zipf", fmt.Sprintf("--key-choice is uniform or zipf, not %q", s.KeyChoice)),
		unless(slices.Contains([]string{"", "local", "docker"}, s.Runtime), fmt.Sprintf("--runtime is local or docker, not %q", s.Runtime)),
		unless(s.Image == "" || s.Runtime != "local", "--image needs --runtime docker"),
		unless(len(s.Connect) == 0 || s.Runtime+s.Image == "" && s.Nodes == 0, "--connect uses your own servers, so --runtime, --image and --nodes do not apply"),
		unless(len(s.Connect) > 0 || s.TLS == TLS{}, "the --tls flags apply only to the servers of --connect"),
		unless(len(s.Workers) > 0, "--workers needs at least one number"),
		unless(s.Mix || len(s.Leases) == 0, "--leases needs --mix; for one lease, use --lease"),
		distinct("workers", s.Workers),
		distinct("recipe", s.Recipes),
	}
	for _, workers := range s.Workers {
		problems = append(problems, Within("workers", workers, 1, MaxWorkers))
	}
	for _, lease := range s.Leases {
		problems = append(problems, Within("leases", lease, MinLease, time.Hour))
	}
	return errors.Join(problems...)
}

// BackendIsFile says that Backend is a path, and not the name of a built-in one.
func (s *Scenario) BackendIsFile() bool { return strings.ContainsAny(s.Backend, "./") }

// Kind is the model of a scenario that has been normalized.
func (s *Scenario) Kind() model.Model {
	kind, _ := model.Parse(s.Model)
	return kind
}

// Variant is one of several builds of a driver.
type Variant struct{ Name, Command string }

// VariantDrivers parses Variants.
func (s *Scenario) VariantDrivers() ([]Variant, error) {
	var variants []Variant
	var names []string
	for _, text := range s.Variants {
		name, command, _ := strings.Cut(text, "=")
		// The name becomes part of a folder's.
		if name == "" || command == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-.") != "" {
			return nil, errors.New("--variant is NAME='COMMAND', with a name of letters, digits, dots, dashes and underscores")
		}
		variants, names = append(variants, Variant{name, command}), append(names, fold(name))
	}
	return variants, distinct("variant", names)
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Within refuses the value of a flag if it is out of range.
func Within[N int | time.Duration](flag string, value, least, most N) error {
	return unless(least <= value && value <= most, fmt.Sprintf("--%s is %v; it must be from %v to %v", flag, value, least, most))
}

func distinct[T comparable](flag string, values []T) error {
	seen := map[T]bool{}
	for _, value := range values {
		if seen[value] {
			return fmt.Errorf("--%s names %v twice; to run a trial again, use --repeat", flag, value)
		}
		seen[value] = true
	}
	return nil
}

func unless(ok bool, problem string) error {
	if ok {
		return nil
	}
	return errors.New(problem)
}
