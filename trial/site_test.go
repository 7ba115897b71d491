package trial

import (
	"strings"
	"testing"

	"lockbench/cluster"
	redisservice "lockbench/cluster/redis"
	"lockbench/internal/testbed"
	"lockbench/lock/redis"
	"lockbench/rig"
)

// futureRedis needs a version that no server has.
type futureRedis struct{ redisservice.Service }

func (f futureRedis) Software() cluster.Software {
	software := f.Service.Software()
	software.Least = cluster.Least{"Redis": "999", "Valkey": "999"}
	return software
}

func TestTheUsersServerIsRefusedIfItIsTooOld(t *testing.T) {
	s := under()
	s.Connect = testbed.Start(t, redisservice.Service{}, testbed.Local, cluster.Options{}).Endpoints()
	summary, err := runSeries(t.Context(), t, s, rig.Subject{Name: "spin", Service: futureRedis{}, Factory: redis.NewSpin})
	if err == nil || !strings.Contains(err.Error(), "is too old: 999 or later") || len(summary.Trials) > 0 {
		t.Errorf("got %v after %d trials", err, len(summary.Trials))
	}
}

func TestTheUsersSentinelIsRefused(t *testing.T) {
	s := under()
	s.Connect = testbed.Start(t, redisservice.Service{Nodes: 3}, testbed.Local, cluster.Options{}).Endpoints()[:1]
	summary, err := runSeries(t.Context(), t, s, rig.Subject{Name: "spin", Service: redisservice.Service{}, Factory: redis.NewSpin})
	if err == nil || !strings.Contains(err.Error(), "it is a Sentinel") || len(summary.Trials) > 0 {
		t.Errorf("got %v after %d trials", err, len(summary.Trials))
	}
}
