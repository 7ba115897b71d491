package scenario

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"lockbench/checker/model"
	"lockbench/workload"
)

// Flags returns flags that write to the scenario, whose values are their defaults.
func (s *Scenario) Flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("scenario", pflag.ContinueOnError)
	f.SortFlags = false
	f.StringSliceVar(&s.Recipes, "recipe", s.Recipes, "built-in `locks` to try, from bench list (default zk)")
	f.StringArrayVar(&s.Drivers, "driver", s.Drivers, "`command` that serves your own lock; give several to spread the workers")
	f.StringArrayVar(&s.Variants, "variant", s.Variants, "`NAME=COMMAND` for each build of a driver to interleave, for bench compare")
	f.StringVar(&s.Backend, "backend", s.Backend, "`servers` for a driver, or a recipe's topology: a name from bench list, or a YAML file")
	f.StringVar(&s.Model, "model", s.Model, "the `kind` of lock: "+strings.Join(model.Names, ", "))
	f.BoolVar(&s.Mix, "mix", s.Mix, "have all these locks contend for the same keys, as in a rolling upgrade")

	f.IntSliceVar(&s.Workers, "workers", s.Workers, "`numbers` of workers; each is a trial of each lock")
	f.IntVar(&s.WorkersPerClient, "workers-per-client", s.WorkersPerClient, "number of workers that are threads of one client, and share its session")
	f.IntVar(&s.Keys, "keys", s.Keys, "number of locks that they contend for")
	f.StringVar(&s.KeyChoice, "key-choice", s.KeyChoice, "`how` a key is chosen: uniform or zipf")
	f.Var((*span)(&s.Hold), "hold", "time inside the lock, or a range such as 1ms..5ms")
	f.Var((*span)(&s.Think), "think", "time from a release to the next request, or a range")
	f.Float64Var(&s.Rate, "rate", s.Rate, "requests a second in an open loop, timed from when each was due")
	f.DurationVar(&s.Timeout, "timeout", s.Timeout, "time after which a worker gives up a request")
	f.DurationVar(&s.Lease, "lease", s.Lease, "session timeout or time to live")
	f.DurationSliceVar(&s.Leases, "leases", s.Leases, "`times` in the place of --lease, one for each lock of --mix")
	f.DurationVar(&s.Duration, "duration", s.Duration, "measured time of a trial (default 10s, or what its faults need)")
	f.DurationVar(&s.Warmup, "warmup", s.Warmup, "time before that, checked but not measured")
	f.Lookup("warmup").DefValue = "500ms, or what the servers need"
	f.IntVar(&s.Repeat, "repeat", s.Repeat, "times to run each trial, interleaved, each with the next seed")

	f.StringSliceVar(&s.Nemesis, "nemesis", s.Nemesis, "`faults` as kind[:target], from bench list; or all, or all,-kill")
	f.DurationVar(&s.Latency, "latency", s.Latency, "steady delay each way between clients and servers")
	f.DurationVar(&s.ServerLatency, "server-latency", s.ServerLatency, "steady delay each way between servers")
	f.Int64Var(&s.Seed, "seed", s.Seed, "seed of the plan of faults")
	f.Lookup("seed").DefValue = "random"
	f.BoolVar(&s.FailFast, "fail-fast", s.FailFast, "end the run at the first violation")
	f.StringSliceVar(&s.Require, "require", s.Require, "more `checks` that must pass, such as fairness")
	f.StringSliceVar(&s.Allow, "allow", s.Allow, "`checks` to report without letting them fail the run")

	f.StringVar(&s.Runtime, "runtime", s.Runtime, "`where` servers run: local or docker (default local if installed)")
	f.IntVar(&s.Nodes, "nodes", s.Nodes, "number of servers (default 3 for ZooKeeper, etcd and Redlock, else 1)")
	f.StringVar(&s.Image, "image", s.Image, "container `image` with another server version, laid out as Debian's")
	f.StringArrayVar(&s.Connect, "connect", s.Connect, "your own `servers`, as HOST:PORT,… or a URL; password in "+PasswordVariable)
	f.BoolVar(&s.TLS.On, "tls", s.TLS.On, "use TLS to those servers")
	f.StringVar(&s.TLS.CA, "tls-ca", s.TLS.CA, "PEM `file` of the authorities to trust")
	f.StringVar(&s.TLS.Cert, "tls-cert", s.TLS.Cert, "PEM `file` of the client's certificate")
	f.StringVar(&s.TLS.Key, "tls-key", s.TLS.Key, "PEM `file` of the client's key")

	f.StringArrayVar(&s.Labels, "label", s.Labels, "`NAME=VALUE` to store with the run, such as its commit, for bench trend")
	f.StringVar(&s.Out, "out", s.Out, "new `folder` for the results (default a new one in runs/)")
	f.BoolVar(&s.JSON, "json", s.JSON, "print the summary as JSON")
	f.BoolVar(&s.Quiet, "quiet", s.Quiet, "print no progress")
	LoosenLists(f)
	return f
}

// span makes a workload.Span a flag.
type span workload.Span

func (s *span) Type() string   { return "duration" }
func (s *span) String() string { return workload.Span(*s).String() }

func (s *span) Set(text string) error {
	parsed, err := workload.ParseSpan(text)
	*s = span(parsed)
	return err
}

// setting is one flag with its values, in a form that is fit to publish.
type setting struct {
	*pflag.Flag
	values    []string
	isDefault bool
}

// settings leaves out secrets, the flags that only say where output goes, and the
// labels, which may not be true of a later run.
func (s Scenario) settings() []setting {
	s = s.withoutSecrets()
	s.Labels, s.Out, s.JSON, s.Quiet = nil, "", false, false
	defaults := Default()
	defaults.Seed = s.Seed + 1
	standard := defaults.Flags()

	var settings []setting
	s.Flags().VisitAll(func(flag *pflag.Flag) {
		settings = append(settings, setting{flag, values(flag), slices.Equal(values(flag), values(standard.Lookup(flag.Name)))})
	})
	return settings
}

func values(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// Command is the command line that runs the scenario again.
func (s Scenario) Command() string { return s.WithFlags("bench", "run") }

// WithFlags is a command line of these words, and then the flags that give the scenario.
func (s Scenario) WithFlags(words ...string) string { return s.WithFlagsBut("", words...) }

// WithFlagsBut is WithFlags without one of the flags.
func (s Scenario) WithFlagsBut(flag string, words ...string) string {
	for _, setting := range s.settings() {
		name := "--" + setting.Name
		switch {
		case setting.isDefault, setting.Name == flag:
		case setting.Value.Type() == "bool":
			words = append(words, name)
		case setting.Value.Type() == "stringArray":
			for _, value := range setting.values {
				words = append(words, name, value)
			}
		default:
			words = append(words, name, strings.Join(setting.values, ","))
		}
	}
	return shellquote.Join(words...)
}
