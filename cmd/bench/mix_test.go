package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lockbench/history"
	"lockbench/internal/testbed"
)

func TestABadMixIsRefused(t *testing.T) {
	inScratch(t)
	for args, want := range map[string]string{
		"--mix":                                       "two recipes or drivers",
		"--mix --recipe=zk,redis-spin":                "zk and redis-spin run on different ones",
		"--mix --recipe=memory,zk":                    "memory lives in one process",
		"--mix --recipe=zk,zk-herd --workers=1":       "as many clients",
		"--mix --recipe=zk,zk-herd --leases=1s,2s,3s": "one for each of zk, zk-herd",
		"--mix --recipe=zk,zk-herd --leases=1s,1ms":   "--leases is 1ms",
		"--recipe=zk,zk-herd --leases=1s,2s":          "needs --mix",
	} {
		benchSays(t, exitCouldNotRun, want, strings.Fields("run "+args)...)
	}
}

func TestLibrariesThatDoNotSeeEachOtherFailAMix(t *testing.T) {
	needs(t, testbed.Local, "zk")
	t.Parallel()
	newRun(t, "--mix", "--recipe=zk-library,kazoo", "--duration=200ms", "--warmup=0").
		finish(1, "(zk-library)", "(kazoo)", "zk-library+kazoo")
}

func TestLibrariesThatShareALinePassAMix(t *testing.T) {
	needs(t, testbed.Local, "zk")
	t.Parallel()
	p := newRun(t, "--mix", "--recipe=zk,zk-library,curator", "--leases=20s,30s,1m", "--duration=300ms", "--warmup=0")
	want := history.Sides{
		{Name: "zk", LeaseNS: int64(20 * time.Second)},
		{Name: "zk-library", LeaseNS: int64(30 * time.Second)},
		{Name: "curator", LeaseNS: int64(time.Minute)},
	}
	if got := p.finish(0).summary().Trials[0].Sides; !slices.Equal(got, want) {
		t.Errorf("the sides are %v", got)
	}
}

// The second side locks only within its process, and b lives in one apart.
func TestAScriptsClientsTakeTheSidesInOrder(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	path := saveScript(t, filepath.Join(t.TempDir(), "s.yaml"), "a acquire", "b freeze", "b thaw", "b acquire", "wait 0.2")
	newCommand(t, "replay", path, "--mix", "--recipe=redis-fenced", "--backend=redis", "--times=2",
		"--driver", self(t)+" driver --recipe memory").finish(1, "b (driver1) was granted", "while a (redis-fenced) held it")
}
