// Package driver runs a lock in another process. Start gives the harness a
// lock.Factory whose clients live in a child program, written in any language,
// and Serve is the whole of such a program in Go. The two sides speak JSON
// lines, as docs/drivers.md describes.
package driver

import (
	"encoding/json"
	"time"

	"lockbench/internal/stacks"
	"lockbench/lock"
)

// Version is the version of the protocol. It changes only when an existing
// driver would stop working: both sides ignore fields that they do not know.
const Version = 1

// maxLine bounds one message, in bytes.
const maxLine = 1 << 20

type operation string

const (
	opOpen    operation = "open"
	opAcquire operation = "acquire"
	opCancel  operation = "cancel"
	opRelease operation = "release"
	opClose   operation = "close"
	opPing    operation = "ping"
	// opStacks goes only to a driver that has listed it among its abilities.
	opStacks operation = "stacks"

	// So does each of these, by the ability that needs has for it.
	opThread    operation = "thread"
	opReenter   operation = "reenter"
	opRead      operation = "read"
	opWrite     operation = "write"
	opDowngrade operation = "downgrade"
	opPermit    operation = "permit"
	opCampaign  operation = "campaign"
	opLeader    operation = "leader"
)

// asks says that the operation is answered as an acquire is.
func (op operation) asks() bool {
	return op == opAcquire || op == opRead || op == opWrite || op == opPermit || op == opCampaign || op.nests()
}

// nests says that it asks for a hold beside one that the client has.
func (op operation) nests() bool { return op == opReenter || op == opDowngrade }

// request goes from the harness to the driver. A cancel has no answer, and
// carries the ID of the request to give up.
type request struct {
	ID     uint64      `json:"id"`
	Op     operation   `json:"op"`
	Client uint64      `json:"client,omitempty"`
	Key    *string     `json:"key,omitempty"`
	Config *wireConfig `json:"config,omitempty"`
	// Of is the client that a thread belongs to, and Hold the request whose grant to release.
	Of      uint64 `json:"of,omitempty"`
	Hold    uint64 `json:"hold,omitempty"`
	Permits int    `json:"permits,omitempty"`
	Name    string `json:"name,omitempty"`
}

type replyType string

const (
	typeOK    replyType = "ok"
	typeBusy  replyType = "busy"
	typeError replyType = "error"
	typeLost  replyType = "lost"
	typePong  replyType = "pong"
)

// reply goes from the driver to the harness. A lost answers nothing, and
// carries the ID of the acquire whose hold has ended.
type reply struct {
	ID   uint64    `json:"id"`
	Type replyType `json:"type"`
	// Token may be quoted, for languages whose numbers have under 64 bits.
	Token   json.Number `json:"token,omitempty"`
	Error   string      `json:"error,omitempty"`
	Version int         `json:"version,omitempty"`
	PID     int         `json:"pid,omitempty"`
	// Abilities are in a pong or the answer to an open, and name what a driver can do beyond the protocol's version.
	Abilities []lock.Ability `json:"abilities,omitempty"`
	Leader    string         `json:"leader,omitempty"`
	Stacks    []stacks.Stack `json:"stacks,omitempty"`
}

// answers reports whether a reply of this type may end such a request.
func (t replyType) answers(op operation) bool {
	switch t {
	case typeOK, typeError:
		return op != opPing
	case typeBusy:
		return op.asks()
	default:
		return t == typePong && op == opPing
	}
}

// wireConfig is lock.Config. Every field is always present, which spares a
// driver the defaults.
type wireConfig struct {
	Endpoints []string `json:"endpoints"`
	LeaseMS   int64    `json:"lease_ms"`
	Prefix    string   `json:"prefix"`
	Username  string   `json:"username"`
	Password  string   `json:"password"`
	Database  string   `json:"database"`
	Sentinel  string   `json:"sentinel"`
	Topology  string   `json:"topology"`
	TLS       *wireTLS `json:"tls"`
}

type wireTLS struct {
	CAFile     string `json:"ca_file"`
	CertFile   string `json:"cert_file"`
	KeyFile    string `json:"key_file"`
	ServerName string `json:"server_name"`
}

func toWire(c lock.Config) *wireConfig {
	return &wireConfig{
		Endpoints: append([]string{}, c.Endpoints...), LeaseMS: c.Lease.Milliseconds(), Prefix: c.Prefix,
		Username: c.Username, Password: c.Password, Database: c.Database, Sentinel: c.Sentinel,
		Topology: c.Topology, TLS: (*wireTLS)(c.TLS),
	}
}

func (c *wireConfig) config() lock.Config {
	return lock.Config{
		Endpoints: c.Endpoints, Lease: time.Duration(c.LeaseMS) * time.Millisecond, Prefix: c.Prefix,
		Username: c.Username, Password: c.Password, Database: c.Database, Sentinel: c.Sentinel,
		Topology: c.Topology, TLS: (*lock.TLS)(c.TLS),
	}
}
