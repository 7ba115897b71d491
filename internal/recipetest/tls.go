package recipetest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"lockbench/cluster"
	"lockbench/lock"
)

// Certificate returns a self-signed certificate for 127.0.0.1 with its key, as
// PEM, and the settings of a client that trusts it.
func Certificate(t testing.TB) (string, *lock.TLS) {
	t.Helper()
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	Must(t, err)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})
	trust := &lock.TLS{CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	Must(t, os.WriteFile(trust.CAFile, public, 0o600))
	return string(public) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), trust
}

// BehindTLS returns a rig whose clients reach the first node through TLS alone.
func (r Rig) BehindTLS() Rig {
	r.Helper()
	both, trust := Certificate(r)
	pair, err := tls.X509KeyPair([]byte(both), []byte(both))
	Must(r, err)
	front, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2"}, MinVersion: tls.VersionTLS12})
	Must(r, err)
	open, stop := context.WithCancel(context.Background())
	var relays sync.WaitGroup
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	relays.Go(func() {
		for {
			client, err := front.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", r.Cluster.Endpoint(0).Addr)
			if err != nil {
				r.Error(err)
				return
			}
			relays.Go(func() { relay(server, client) })
			relays.Go(func() { relay(client, server) })
			context.AfterFunc(open, func() { _ = server.Close() })
		}
	})
	r.Cleanup(func() {
		_ = front.Close()
		stop()
		relays.Wait()
	})
	r.Config.Endpoints, r.Config.TLS = []string{front.Addr().String()}, trust
	return r
}

// Endpoint is where a service reaches what the rig's clients reach.
func (r Rig) Endpoint() cluster.Endpoint {
	r.Helper()
	config, err := r.Config.TLS.Load()
	Must(r, err)
	return cluster.Endpoint{
		Addr: r.Config.Endpoints[0], TLS: config,
		Access: cluster.Access{Username: r.Config.Username, Password: r.Config.Password, Database: r.Config.Database},
	}
}
