// Package testbed gives this module's tests real servers.
package testbed

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"lockbench/cluster"
	"lockbench/cluster/docker"
	"lockbench/cluster/local"
	"lockbench/lock"
)

// The runtimes, for tests that want only one.
var (
	Local  cluster.Runtime = local.Runtime{}
	Docker cluster.Runtime = &docker.Runtime{}
)

// Need skips the test under -short, and also if missing is an error, except in
// CI, where that fails it.
func Need(t testing.TB, missing error) {
	t.Helper()
	switch {
	case testing.Short():
		t.Skip("needs a server")
	case missing != nil && os.Getenv("CI") != "":
		t.Fatal(missing)
	case missing != nil:
		t.Skip(missing)
	}
}

// Require is Need for a service in a runtime.
func Require(t testing.TB, service cluster.Service, runtime cluster.Runtime) {
	t.Helper()
	Need(t, nil)
	Need(t, runtime.Check(t.Context(), service.Software()))
}

// EachRuntime runs a subtest for each runtime.
func EachRuntime(t *testing.T, test func(*testing.T, cluster.Runtime)) {
	t.Helper()
	for _, runtime := range []cluster.Runtime{Local, Docker} {
		t.Run(runtime.Name(), func(t *testing.T) { test(t, runtime) })
	}
}

// Start runs a healthy cluster of the usual size until the test ends.
func Start(t testing.TB, service cluster.Service, runtime cluster.Runtime, options cluster.Options) *cluster.Cluster {
	t.Helper()
	return StartNodes(t, service, 0, runtime, options)
}

// StartNodes is Start with that many nodes.
func StartNodes(t testing.TB, service cluster.Service, nodes int, runtime cluster.Runtime, options cluster.Options) *cluster.Cluster {
	t.Helper()
	Require(t, service, runtime)
	topology, err := service.Topology(nodes)
	if err != nil {
		t.Fatal(err)
	}
	if options.LogDir == "" {
		options.LogDir = t.TempDir()
	}
	c, err := cluster.Start(t.Context(), service, topology, runtime, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		select {
		case death := <-c.Died():
			t.Log(death) // its clients saw only a broken connection
		default:
		}
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// Connect opens a client link until the test ends.
func Connect(t testing.TB, c *cluster.Cluster) *cluster.Client {
	t.Helper()
	client, err := c.Connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// Config connects directly to the cluster, under a new prefix. Clients that are
// to contend share one Config; give each the Endpoints of its own link.
func Config(c *cluster.Cluster, lease time.Duration) lock.Config {
	access := c.Topology().Access
	return lock.Config{
		Endpoints: c.Endpoints(),
		Lease:     lease,
		Prefix:    "test_" + strings.ToLower(rand.Text()[:10]),
		Username:  access.Username,
		Password:  access.Password,
		Database:  access.Database,
		Sentinel:  access.Sentinel,
		Topology:  access.Topology,
	}
}

// TempDir is t.TempDir for what servers use: they may run as another user.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "testbed-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Eventually fails the test unless the condition comes true within a minute.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
