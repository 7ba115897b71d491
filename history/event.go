// Package history is the only record of a trial: its events, the recorder
// that stamps them, and the files that hold them. Verdicts and figures are all
// computed from a history, so a saved or foreign one is treated like a live one.
package history

import (
	"slices"
	"strconv"
	"strings"
)

// NoWorker is the Worker of an event that concerns the whole trial.
const NoWorker = -1

// Event is one line of a history.
type Event struct {
	// Time is in nanoseconds on the harness's monotonic clock. An Invoke is
	// stamped before the call, and its outcome after it.
	Time int64
	// Worker counts from 0.
	Worker int
	Op     Op
	Type   Type
	// Mode says which side of a read/write lock is meant. Other locks ignore it.
	Mode Mode
	// File is the place of the event's file among those merged. It is not stored.
	File uint16
	Key  string
	// Token is the fencing token of a granted acquire, or 0.
	Token uint64
	// Waited is how long before Time the thing began, in nanoseconds. On the
	// Invoke of an acquire it says how long the worker has wanted the key
	// already, through refusals or because the request was overdue. On a Stall
	// it is the stall's length, and on Traffic that of the stretch.
	Waited int64
	// Line is the event's line in its file, counted from 1. It is not stored.
	Line int
	// Detail is nil on nearly all events, which keeps them small.
	Detail *Detail
}

// Op says what an event is about.
type Op uint8

// The operations. A history that users write needs only the first four.
const (
	// Acquire is an Invoke followed by OK (granted), Fail (refused) or Info.
	Acquire Op = iota + 1
	// Release is an Invoke followed by an outcome. It may follow Lost.
	Release
	// Lost is an Info: the holder was told that its hold is gone.
	Lost
	// Crash is an Info, stamped before the signal. It ends the worker's hold
	// and any call under way; the worker may come back as a new client.
	Crash
	// Observe is an Info: the worker has learnt who leads an election.
	Observe
	// Freeze is an Invoke before a worker's process is stopped, and an OK just
	// before it resumes.
	Freeze
	// Fault is an Invoke before a fault is applied. Once it is healed and the
	// servers are healthy comes OK if its effect was seen, and Fail if not.
	Fault
	// Steer spans, from Invoke to OK, a time in which the nemesis holds back
	// arrivals or releases. Timings from it say nothing of the lock's speed,
	// but it is no fault and excuses nothing.
	Steer
	// Election is an Info: the servers were seen without a leader, or with a
	// new one.
	Election
	// Stall is an Info at the end of a time in which the harness, or its
	// transport to a driver, did not run, so that stamps may be late.
	Stall
	// Tick is an Info that only shows time passing while nothing else happens.
	Tick
	// Counters is an Info with a reading of the servers' counters.
	Counters
	// Traffic is an Info with what a worker has exchanged with the servers in the
	// last Waited nanoseconds. A stretch in which it had nothing to do with them
	// may be left out.
	Traffic
	// Step is an Invoke as a step of a script begins. A Fail, then or later, says
	// that the step could not happen, and why.
	Step
	// Wire is an Info with one message between a worker and a server.
	Wire
	// Measure spans, from Invoke to OK, the part of the trial that figures are
	// taken from: after the warm-up, before the drain and the probe. Checks
	// cover the whole history.
	Measure
	// End closes the history: OK if the trial ran its course, or Info with the
	// reason why it was cut short.
	End
)

// Type says whether an event begins an operation, and if not how it ended.
type Type uint8

// The types, with Jepsen's meanings.
const (
	// Invoke begins an operation.
	Invoke Type = iota + 1
	// OK means that it took effect.
	OK
	// Fail means that it certainly had no effect.
	Fail
	// Info means that its outcome is unknown, or that the event stands alone.
	Info
)

// Mode is a side of a read/write lock. It is 0 where an event names none.
type Mode uint8

// The modes.
const (
	Read Mode = iota + 1
	Write
)

var (
	modeNames = [...]string{Read: "read", Write: "write"}
	opNames   = [...]string{
		Acquire: "acquire", Release: "release", Lost: "lost", Crash: "crash", Freeze: "freeze",
		Fault: "fault", Steer: "steer", Election: "election", Stall: "stall", Tick: "tick",
		Observe: "observe", Counters: "counters", Traffic: "traffic", Measure: "measure", End: "end",
		Step: "script-step", Wire: "wire",
	}
	typeNames = [...]string{Invoke: "invoke", OK: "ok", Fail: "fail", Info: "info"}
)

// String returns the name that the operation has in a file.
func (o Op) String() string { return opNames[o] }

// String returns the name that the type has in a file.
func (t Type) String() string { return typeNames[t] }

// String returns the name that the mode has in a file.
func (m Mode) String() string { return modeNames[m] }

// ParseMode returns the mode with this name in any letter case, or 0.
func ParseMode(name string) Mode { return Mode(lookup(modeNames[:], name)) }

// ParseOp returns the operation with this name in any letter case, or 0. It leaves
// out Step and Wire: only trials record those, and a log may use their names.
func ParseOp(name string) Op {
	if op := Op(lookup(opNames[:], name)); op != Step && op != Wire {
		return op
	}
	return 0
}

// ParseType returns the type with this name in any letter case, or 0.
func ParseType(name string) Type { return Type(lookup(typeNames[:], name)) }

func lookup(names []string, name string) int {
	return max(0, slices.Index(names, strings.ToLower(strings.TrimSpace(name))))
}

// Detail holds the fields that few events have. In a file they stand beside
// the others.
type Detail struct {
	// Error says why an operation, or the trial, did not end in OK.
	Error string `json:"error,omitempty"`
	// Fault is on both events of a fault.
	Fault *FaultDetail `json:"fault,omitempty"`
	// Counters is on a Counters event.
	Counters *Reading `json:"counters,omitempty"`
	// Leader is on an Observe event: the worker that leads.
	Leader *int `json:"leader,omitempty"`
	// Traffic is on a Traffic event.
	Traffic *Exchange `json:"traffic,omitempty"`
	// Step is on a Step event: its place in the header's Script, counted from 1.
	Step int `json:"script_step,omitzero"`
	// Wire is on a Wire event.
	Wire *Message `json:"wire,omitempty"`
	// CPU is on the OK of Measure.
	CPU *CPU `json:"cpu,omitempty"`
}

// FaultDetail describes one fault. Faults may overlap in time.
type FaultDetail struct {
	// ID pairs the fault's two events.
	ID int `json:"id"`
	// Kind and Shape are the two halves of a name such as partition:leader.
	Kind  string `json:"kind"`
	Shape string `json:"shape,omitempty"`
	// Target names the nodes or the worker that was hit.
	Target string `json:"target"`
	// Step is the message aimed at, such as "reply 2 of acquire", or another detail.
	Step string `json:"step,omitempty"`
	// Phases are what the workers that it hit were doing.
	Phases []Phase `json:"phases,omitempty"`
}

// Name returns the fault's name as it is asked for: kind or kind:shape.
func (f *FaultDetail) Name() string {
	if f.Shape == "" {
		return f.Kind
	}
	return f.Kind + ":" + f.Shape
}

// Answers reports whether this fault is one that was asked for by that name.
func (f *FaultDetail) Answers(asked string) bool { return asked == f.Kind || asked == f.Name() }

// IsFreeze reports whether this is the fault that a Freeze event tells of.
func (f *FaultDetail) IsFreeze() bool { return f.Kind == "pause-client" }

// IsAimed reports whether this fault waited for one message.
func (f *FaultDetail) IsAimed() bool {
	return strings.HasPrefix(f.Step, "request ") || strings.HasPrefix(f.Step, "reply ")
}

// HitsServers reports whether this fault hit servers, and not clients or their links.
func (f *FaultDetail) HitsServers() bool {
	return slices.ContainsFunc(serverFaults, f.Answers)
}

var serverFaults = []string{
	"pause", "kill", "partition", "clock:server", "delay:servers", "flush-scripts", "compact", "wrap-sequence",
}

// Victim returns the worker that this fault hit, if it hit one alone.
func (f *FaultDetail) Victim() (worker int, hitsOne bool) {
	number, hitsOne := strings.CutPrefix(f.Target, "worker ")
	worker, err := strconv.Atoi(number)
	return worker, hitsOne && err == nil
}

// Spares reports whether this fault hit one worker alone, and not this one.
func (f *FaultDetail) Spares(worker int) bool {
	victim, hitsOne := f.Victim()
	return hitsOne && victim != worker
}

// Phase is a part of a worker's cycle that a fault can hit.
type Phase string

// The phases, in the order of the cycle.
const (
	Waiting   Phase = "waiting"
	Granting  Phase = "being granted"
	Holding   Phase = "holding"
	Releasing Phase = "releasing"
)

// Reading is the servers' running totals, summed over the nodes. A total that
// the servers do not keep is nil.
type Reading struct {
	// Series changes when counters may have been reset, as by an election or a
	// restart. Only readings of one series can be subtracted.
	Series   int     `json:"series"`
	Requests *uint64 `json:"requests,omitempty"`
	Wakeups  *uint64 `json:"wakeups,omitempty"`
	// Bytes is what the servers sent to clients.
	Bytes *uint64 `json:"bytes,omitempty"`
}

// Exchange is what one client has sent and received in a stretch of time.
type Exchange struct {
	// Requests reached a server, and Replies the client. Messages that are sent
	// together may count as one.
	Requests int64 `json:"requests"`
	Replies  int64 `json:"replies"`
	// SlowestNS is the longest that one of its connections went unanswered or was
	// held up. The wait may have begun before the stretch, and may still go on.
	SlowestNS int64 `json:"slowest_ns,omitempty"`
	// BrokenAt is the time at which a connection was first refused, or ended by
	// anyone but the client. It is 0 if none was.
	BrokenAt int64 `json:"broken_at,omitempty"`
}

// Message is one read on a client's link.
type Message struct {
	// Reply says that it came from the server.
	Reply bool   `json:"reply,omitzero"`
	Node  string `json:"node"`
	// Connection numbers the client's connections from 1.
	Connection int `json:"connection"`
	// Name is such as EVALSHA or create, where the service can tell. It never
	// holds an argument.
	Name string `json:"name,omitempty"`
	// Fate is empty for a message that is delivered now. One that is Held has a
	// second event if it is delivered later.
	Fate Fate `json:"fate,omitempty"`
}

// Fate is what a fault did to a message.
type Fate string

// The fates.
const (
	Held    Fate = "held"
	Dropped Fate = "dropped"
)

// CPU is the processor time used while measuring, as shares of all cores.
type CPU struct {
	// Harness is this process, including recipes that run inside it.
	Harness float64 `json:"harness"`
	// Machine is everything, servers included.
	Machine float64 `json:"machine"`
}
