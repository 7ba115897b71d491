package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockbench/internal/testbed"
)

// Each program answers as that of Debian 11 does when asked for its version, and
// can do nothing else: a server that is too old must never be started.
func TestServersThatAreTooOldAreNeitherReadyNorStarted(t *testing.T) {
	inScratch(t)
	bin := testbed.TempDir(t)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("ZOOKEEPER_HOME", bin)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(bin, "absent.sock"))
	must(t, os.Mkdir(filepath.Join(bin, "lib"), 0o755))
	refusals := map[string]string{
		"zk":           "ZooKeeper 3.4.13 is too old: 3.5.3 or later is needed",
		"redis-fenced": "Redis 6.0.16 is too old: 6.2 or later is needed",
		"etcd":         "etcd 3.3.25 is too old: 3.4 or later is needed",
		"pg-advisory":  "PostgreSQL 13.16 is too old: 14 or later is needed",
	}
	for program, answer := range map[string]string{
		"java":         "3.4.13-6--1, built on Sat, 21 Oct 2023 19:16:44 +0000",
		"redis-server": "Redis server v=6.0.16 sha=00000000:0 malloc=jemalloc-5.2.1 bits=64",
		"redis-cli":    "",
		"etcd":         "etcd Version: 3.3.25\nGo Version: go1.15.9",
		"postgres":     "postgres (PostgreSQL) 13.16 (Debian 13.16-0+deb11u1)",
	} {
		must(t, os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\necho '"+answer+"'\n"), 0o755))
	}

	var said strings.Builder
	execute(t.Context(), []string{"doctor"}, &console{out: &said, err: &said})
	for recipe, refusal := range refusals {
		if !strings.Contains(said.String(), "missing: "+refusal) {
			t.Errorf("doctor does not say %q:\n%s", refusal, &said)
		}
		benchSays(t, exitCouldNotRun, refusal, "run", "--recipe", recipe)
	}
}

func TestALocalServerThatIsTooOldMeansDocker(t *testing.T) {
	needs(t, testbed.Docker, "etcd")
	bin := testbed.TempDir(t)
	must(t, os.WriteFile(filepath.Join(bin, "etcd"), []byte("#!/bin/sh\necho 'etcd Version: 3.3.25'\n"), 0o755))
	p := newRun(t, "--recipe=etcd", "--nodes=1", "--duration=1s", "--warmup=0")
	p.cmd.Env = append(p.cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	if setup := p.finish(0).summary().Trials[0].Setup; setup.Runtime != "docker" {
		t.Errorf("it ran on %s in the %s runtime", setup.ServerVersion, setup.Runtime)
	}
}
