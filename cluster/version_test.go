package cluster_test

import (
	"strings"
	"testing"

	"lockbench/catalog"
	"lockbench/cluster"
	"lockbench/cluster/docker"
	"lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

var must = recipetest.Must

func TestOnlyAnOlderVersionIsRefused(t *testing.T) {
	least := cluster.Least{"Redis": "6.2", "PostgreSQL": "14", "ZooKeeper": "3.5.3"}
	for version, admitted := range map[string]bool{
		"Redis 6.0.16": false, "Redis 6.2.0": true, "Redis 10.0.0": true, "ZooKeeper 3.4.13": false, "ZooKeeper 3.10.0": true,
		"PostgreSQL 9.6.24": false, "PostgreSQL 13beta1": false, "PostgreSQL 14.0": true, "PostgreSQL 18devel": true,
		"Valkey 1.0": true, "Redis ": true, "Redis unknown": true, "": true,
	} {
		if err := least.Admit(version); (err == nil) != admitted {
			t.Errorf("%q: got %v", version, err)
		}
	}
}

func wantTooOld(t *testing.T, err error, found string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), found+" is too old: 999 or later") {
		t.Errorf("got %v, want %s refused", err, found)
	}
}

// demanding needs a version that no server has.
type demanding struct{ cluster.Service }

func (d demanding) Software() cluster.Software {
	software := d.Service.Software()
	for product := range software.Least {
		software.Least[product] = "999"
	}
	return software
}

func TestEveryServiceRefusesAnImageThatIsTooOld(t *testing.T) {
	for _, service := range catalog.Services() {
		t.Run(service.Software().Backend, func(t *testing.T) {
			testbed.Require(t, service, testbed.Docker)
			image, err := docker.Runtime{}.EnsureImage(t.Context(), service.Software())
			must(t, err)
			wantTooOld(t, docker.Runtime{Image: image}.Check(t.Context(), demanding{service}.Software()), "")
		})
	}
}

func TestATopologyMayNeedMoreThanItsService(t *testing.T) {
	service := redis.Service{}
	testbed.Require(t, service, testbed.Local)
	topology, err := service.Topology(3)
	must(t, err)
	if topology.Least.Admit("Redis 6.2.14") == nil {
		t.Error("Sentinels are started on a Redis that cannot shorten their timers")
	}
	topology.Least = cluster.Least{"Redis": "999", "Valkey": "999"}
	c, err := cluster.Start(t.Context(), service, topology, testbed.Local, cluster.Options{LogDir: t.TempDir()})
	if err == nil {
		must(t, c.Close())
	}
	wantTooOld(t, err, "")
}
