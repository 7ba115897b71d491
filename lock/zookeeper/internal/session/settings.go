package session

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/lock"
)

// MaxKey is the length of the longest key, in bytes.
const MaxKey = 1024

// Settings are a lock.Config that has been checked and put in ZooKeeper's terms.
type Settings struct {
	Servers []string
	// Lease is the session timeout to ask for. The servers may grant another.
	Lease time.Duration
	// Chroot must exist. Root, the prefix below it, is created on demand.
	Chroot, Root string
	// Digest is user:password, or empty.
	Digest string
	// ACL admits the user alone, or everyone if there is none.
	ACL []zk.ACL

	tls *tls.Config
}

// Configure checks a configuration.
func Configure(config lock.Config) (*Settings, error) {
	if len(config.Endpoints) == 0 {
		return nil, errors.New("no ZooKeeper endpoints")
	}
	if config.Lease < time.Millisecond {
		return nil, fmt.Errorf("a ZooKeeper lease must be at least 1ms, not %v", config.Lease)
	}
	secure, err := config.TLS.Load()
	if err != nil {
		return nil, err
	}
	s := &Settings{
		Servers: zk.FormatServers(config.Endpoints),
		Lease:   config.Lease,
		Chroot:  path.Join("/", config.Database),
		ACL:     zk.WorldACL(zk.PermAll),
		tls:     secure,
	}
	s.Root = s.Chroot
	if config.Prefix != "" {
		s.Root = path.Join(s.Chroot, Escape(config.Prefix))
	}
	if config.Username != "" || config.Password != "" {
		s.Digest = config.Username + ":" + config.Password
		s.ACL = zk.DigestACL(zk.PermAll, config.Username, config.Password)
	}
	return s, nil
}

// Path is the znode of a key. Different keys never share one, and none lies
// below another.
func (s *Settings) Path(key string) (string, error) {
	if len(key) > MaxKey {
		return "", fmt.Errorf("the key has %d bytes, and the limit is %d", len(key), MaxKey)
	}
	return strings.TrimSuffix(s.Root, "/") + "/" + Escape(key), nil
}

// Escape turns any text into a znode name of its own.
func Escape(text string) string {
	switch text {
	case "", ".", "..", "zookeeper": // names that ZooKeeper refuses or keeps for itself
		return text + "%"
	}
	return url.QueryEscape(text)
}

// Dial connects to one server, with TLS if that was asked for. The TLS
// handshake happens on first use.
func (s *Settings) Dial(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, timeout)
	if err != nil {
		return nil, err
	}
	return s.secure(conn, address), nil
}

func (s *Settings) secure(conn net.Conn, address string) net.Conn {
	if s.tls == nil {
		return conn
	}
	config := s.tls.Clone()
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(address) // it has just been dialled
	}
	return tls.Client(conn, config)
}

// Silence is a zk.Logger that prints nothing.
type Silence struct{}

// Printf implements zk.Logger.
func (Silence) Printf(string, ...any) {}
