package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"lockbench/cluster"
	"lockbench/cluster/backendfile"
	"lockbench/internal/testbed"
)

const (
	memcachedFile   = "../../examples/backends/memcached/backend.yaml"
	memcachedDriver = "--driver=python3 ../../examples/backends/memcached/driver.py"
)

func memcached(t *testing.T) cluster.Service {
	t.Helper()
	service, err := backendfile.Load(memcachedFile)
	must(t, err)
	testbed.Require(t, service, testbed.Local)
	return service
}

func writeTemp(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestListShowsTheBackends(t *testing.T) {
	var list listing
	must(t, json.Unmarshal([]byte(benchSays(t, 0, `"backends"`, "list", "--json")), &list))
	i := slices.IndexFunc(list.Backends, func(b listedBackend) bool { return b.Name == "nats" })
	if i < 0 || !strings.Contains(list.Backends[i].About, "JetStream") {
		t.Fatalf("the backends are %v", list.Backends)
	}
	benchSays(t, 0, list.Backends[i].About, "list")
}

func TestEachCommandNamesTheLineOfABadBackendFile(t *testing.T) {
	path := writeTemp(t, "My Store.yaml", "version: 1\nnames: x\n")
	for _, command := range [][]string{{"run"}, {"verify"}, {"replay", exampleScripts}} {
		benchSays(t, exitCouldNotRun, path+": line 2: unknown key", append(command, "--driver=true", "--backend", path)...)
	}
}

func TestALockOnMemcachedHasTwoHoldersAfterAKill(t *testing.T) {
	memcached(t)
	t.Parallel()
	script := writeTemp(t, "kill.yaml", "steps: [a acquire, leader kill, servers heal, b acquire]\n")
	p := newCommand(t, "replay", script, memcachedDriver, "--backend", memcachedFile, "--lease=4s")
	p.finish(1, "exclusion", "--backend "+memcachedFile)
}

// The commands only leave a mark, which is enough to tell that each has run.
func TestYourOwnServersAreHealedHoweverBenchEnds(t *testing.T) {
	addr := testbed.Start(t, memcached(t), testbed.Local, cluster.Options{}).Endpoints()[0]
	script := writeTemp(t, "pause.yaml", "steps: [a acquire, leader pause, wait 10]\n")
	for _, c := range []struct {
		signal syscall.Signal
		resume string
		code   int
	}{
		{syscall.SIGINT, "rm", 3}, {syscall.SIGINT, "rmdir", 2}, {syscall.SIGKILL, "rm", -1}, {syscall.SIGKILL, "rmdir", -1},
	} {
		t.Run(fmt.Sprint(c.signal, " ", c.resume), func(t *testing.T) {
			t.Parallel()
			file := writeTemp(t, "own.yaml", `version: 1
name: memcached
servers: {m1: `+addr+`}
ready: {send: "version\r\n", expect: VERSION}
pause: touch {{name}}.paused
resume: `+c.resume+" {{name}}.paused\n")
			flags := []string{memcachedDriver, "--backend", file, "--connect", addr}
			benchSays(t, exitCouldNotRun, "has no command for it", append([]string{"run", "--nemesis=kill"}, flags...)...)
			paused := func() bool {
				_, err := os.Stat(filepath.Join(filepath.Dir(file), "m1.paused"))
				return err == nil
			}
			p := newCommand(t, "replay", append(flags, script)...).start("Results go to")
			testbed.Eventually(t, "the server is paused", paused)
			must(t, p.cmd.Process.Signal(c.signal))
			if c.resume == "rmdir" {
				p.finish(c.code, "NOT HEALED: your server m1", "&& rmdir m1.paused")
			} else if p.finish(c.code); paused() {
				t.Error("the server is still paused")
			}
		})
	}
}
