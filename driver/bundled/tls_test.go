package bundled

import (
	"context"
	"crypto/tls"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"lockbench/internal/recipetest"
	"lockbench/lock"
)

// greets says whether a client that opens sends anything to a server whose
// certificate is for 127.0.0.1 and example.com.
func greets(t *testing.T, factory lock.Factory, config lock.Config, host, serverName string) bool {
	both, trust := recipetest.Certificate(t)
	pair, err := tls.X509KeyPair([]byte(both), []byte(both))
	must(t, err)
	server, err := tls.Listen("tcp", host+":0", &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12})
	must(t, err)
	trust.ServerName = serverName
	config.Endpoints, config.TLS = []string{server.Addr().String()}, trust

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var opening sync.WaitGroup
	defer opening.Wait()
	defer cancel()
	opening.Go(func() {
		_, _ = factory(ctx, config) // it gets no answer
		_ = server.Close()
	})
	conn, err := server.Accept()
	must(t, err)
	defer conn.Close()
	n, _ := conn.Read(make([]byte, 1))
	return n > 0
}

func TestNothingIsSentToAServerOfAnotherName(t *testing.T) {
	t.Parallel()
	type library struct {
		Driver
		sentinel string
	}
	libraries := map[string]library{
		"curator": {Curator, ""}, "kazoo": {Kazoo, ""}, "redis-py": {RedisPy, ""}, "redis-py with Sentinels": {RedisPy, "main"},
	}
	recipetest.Together(t, libraries, func(t *testing.T, l library) {
		command := prepare(t, l.Driver)
		if l.Driver == Curator { // which looks names up, and must not ask the network
			hosts := filepath.Join(t.TempDir(), "hosts")
			must(t, os.WriteFile(hosts, []byte("127.0.0.3 example.com\n127.0.0.4 other.invalid\n"), 0o600))
			command.Args = append([]string{"-Djdk.net.hosts.file=" + hosts}, command.Args...)
		}
		factory := start(t, command)
		config := lock.Config{Lease: recipetest.LongLease, Prefix: "p", Username: "app", Password: "secret", Sentinel: l.sentinel}
		const named, unnamed = "127.0.0.1", "127.0.0.2"
		for _, tt := range []struct {
			host, serverName string
			trusted          bool
		}{
			{named, "", true},
			{unnamed, "", false},
			// Behind a link, the endpoint's name is not the server's.
			{unnamed, "example.com", true},
			{named, "other.invalid", false},
		} {
			if got := greets(t, factory, config, tt.host, tt.serverName); got != tt.trusted {
				t.Errorf("at %s, told to verify %q, it trusted the server: %v", tt.host, tt.serverName, got)
			}
		}
	})
}
