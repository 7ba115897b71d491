package lock

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"
)

// Config tells a recipe where its servers are and how to use them.
type Config struct {
	// Endpoints are the servers, each as host:port.
	Endpoints []string
	// Lease is how long a silent client may keep a lock: a session timeout or
	// a time to live.
	Lease time.Duration
	// Prefix keeps one trial's data apart from all else on the servers. The
	// harness uses only lower-case letters, digits and underscores in it, so it
	// can start a znode, key or table name.
	Prefix string

	// Username and Password are empty where the servers ask for none.
	Username, Password string
	// Database is a SQL database, a Redis database number or a ZooKeeper chroot.
	Database string
	// Sentinel names the Redis primary when Endpoints are Sentinels.
	Sentinel string
	// Topology says how to use the Endpoints. It is empty for one server, and for
	// peers of which any will serve.
	Topology string
	// TLS is nil for plain connections.
	TLS *TLS
}

// The values of Config.Topology.
const (
	// Sentinels name the primary to use.
	Sentinels = "sentinel"
	// Cluster nodes redirect a client to the one that has its key.
	Cluster = "cluster"
	// Standby is a primary and its standby, in either order. Use the one that takes writes.
	Standby = "standby"
	// Independent nodes know nothing of each other.
	Independent = "independent"
)

// TLS names PEM files, which a client in any language can read.
type TLS struct {
	// CAFile replaces the system's trusted roots.
	CAFile string
	// CertFile and KeyFile identify the client.
	CertFile, KeyFile string
	// ServerName is the name to verify when it is not the endpoint's host, as
	// when a client connects through a link of the harness. A client that cannot
	// verify it must refuse to open.
	ServerName string
}

// Load reads the files. A nil receiver gives a nil configuration, which most
// clients take to mean no TLS.
func (t *TLS) Load() (*tls.Config, error) {
	if t == nil {
		return nil, nil
	}
	config := &tls.Config{ServerName: t.ServerName, MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read the CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", t.CAFile)
		}
	}
	if t.CertFile != "" || t.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("read the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
