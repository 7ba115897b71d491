package history

// The first line of a history names its format and version.
const (
	Format  = "lockbench-history"
	Version = 1
)

// Header is the first line of a history.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Trial is nil in a history that users wrote. Where it is present, it
	// promises an End event, and without one the history never passes.
	Trial *Trial `json:"trial,omitempty"`
	// Hang is there only for some plays of a script.
	Hang *Hang `json:"hang,omitempty"`
}

// Trial holds all that a verdict depends on, and says what was run.
type Trial struct {
	Recipe string `json:"recipe"`
	// Variant names one of several builds of a driver that are being compared.
	Variant string `json:"variant,omitempty"`
	// Model is the kind of lock, as --model names it. It is empty for a mutex.
	Model string `json:"model,omitempty"`
	// Workers does not count the probe's clients, whose numbers follow theirs.
	Workers int   `json:"workers"`
	Seed    int64 `json:"seed"`
	// Repeat counts the repetitions of one trial from 1.
	Repeat int `json:"repeat"`
	// LeaseNS is the lease in effect, which servers may have lengthened.
	LeaseNS int64 `json:"lease_ns"`
	// Sharing is there if workers share clients. A client's traffic and messages, and the
	// faults on it, are recorded under its first worker.
	Sharing Sharing `json:"client_of,omitempty"`
	// Sides are the locks of a mix. LeaseNS is then the longest of theirs.
	Sides Sides `json:"sides,omitempty"`
	// Contends promises that workers were made to meet, whatever the load.
	Contends bool `json:"contends,omitempty"`
	// TrafficNS is how often the clients' traffic is recorded, or 0 if it is not.
	TrafficNS int64 `json:"traffic_ns,omitempty"`
	// Script has the steps of the one script that was played, if this is such a
	// history, and Clients then names its workers. A pass needs every step.
	Script  []string `json:"script,omitempty"`
	Clients []string `json:"clients,omitempty"`
	// Faults were asked for, each as kind or kind:shape. A pass needs each to be
	// confirmed at least once.
	Faults []string `json:"faults,omitempty"`
	// Planned is each kind:shape that the plan has, if the trial lasts long enough.
	Planned []string `json:"planned,omitempty"`
	// Untried are the kinds of fault that were not asked for or cannot apply.
	Untried []string `json:"untried,omitempty"`
	// Gates are the checks that decide the verdict.
	Gates []string `json:"gates"`
	// Required are those asked for by name, which do not pass by being skipped.
	Required []string `json:"required,omitempty"`
	Load     Load     `json:"load"`
	Setup    Setup    `json:"setup"`
}

// Client returns the name that a script has for a worker, or nothing. The trial may be nil.
func (t *Trial) Client(worker int) string {
	if t == nil || worker < 0 || worker >= len(t.Clients) {
		return ""
	}
	return t.Clients[worker]
}

// Load describes what the workers did.
type Load struct {
	Keys int `json:"keys"`
	// WorkersPerClient is 0 if each has its own.
	WorkersPerClient int `json:"workers_per_client,omitempty"`
	// KeyChoice is uniform or zipf.
	KeyChoice  string `json:"key_choice"`
	DurationNS int64  `json:"duration_ns"`
	WarmupNS   int64  `json:"warmup_ns"`
	// Hold and Think are a duration, or a range such as 1ms..5ms.
	Hold  string `json:"hold"`
	Think string `json:"think"`
	// Rate is the arrivals a second of an open loop, or 0 for a closed one.
	Rate      float64 `json:"rate,omitempty"`
	TimeoutNS int64   `json:"timeout_ns,omitempty"`
	// BackoffNS is the mean wait before a refused worker tries again.
	BackoffNS int64 `json:"backoff_ns"`
	// LatencyNS is the delay added to each direction of the client links.
	LatencyNS int64 `json:"latency_ns,omitempty"`
	// ServerLatencyNS is the delay added to each direction of the links between servers.
	ServerLatencyNS int64 `json:"server_latency_ns,omitempty"`
}

// Setup describes the servers and the machine, without which figures cannot
// be compared.
type Setup struct {
	Backend string `json:"backend,omitempty"`
	// Runtime is local, docker or connect. With connect, the servers' counters
	// include other clients.
	Runtime       string            `json:"runtime,omitempty"`
	Topology      string            `json:"topology"`
	Durability    string            `json:"durability"`
	ServerVersion string            `json:"server_version,omitempty"`
	Settings      map[string]string `json:"settings,omitempty"`
	// Bench and Go are the versions that the harness was built from.
	Bench string `json:"bench"`
	Go    string `json:"go"`
	// Method counts the changes to the harness that have moved its figures.
	Method int `json:"method,omitempty"`
	// Machine is the system, the architecture and the processor.
	Machine string `json:"machine"`
	Cores   int    `json:"cores"`
}
