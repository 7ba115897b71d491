package trial

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockbench/cluster"
	redisservice "lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/lock/redis"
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
	summary, err := runSeries(t.Context(), t, s, Subject{Name: "spin", Service: futureRedis{}, Factory: redis.NewSpin})
	if err == nil || !strings.Contains(err.Error(), "is too old: 999 or later") || len(summary.Trials) > 0 {
		t.Errorf("got %v after %d trials", err, len(summary.Trials))
	}
}

func TestTheUsersSentinelIsRefused(t *testing.T) {
	s := under()
	s.Connect = testbed.Start(t, redisservice.Service{Nodes: 3}, testbed.Local, cluster.Options{}).Endpoints()[:1]
	summary, err := runSeries(t.Context(), t, s, Subject{Name: "spin", Service: redisservice.Service{}, Factory: redis.NewSpin})
	if err == nil || !strings.Contains(err.Error(), "it is a Sentinel") || len(summary.Trials) > 0 {
		t.Errorf("got %v after %d trials", err, len(summary.Trials))
	}
}

func TestAServerThatLinkedClientsCouldNotVerifyIsRefused(t *testing.T) {
	server := httptest.NewTLSServer(nil) // valid for 127.0.0.1, and not for localhost
	defer server.Close()
	trust := &lock.TLS{CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	recipetest.Must(t, os.WriteFile(trust.CAFile, authority, 0o600))
	addr := server.Listener.Addr().String()
	for first, refused := range map[string]bool{"127.0.0.1": false, "localhost": true} {
		addrs := []string{strings.Replace(addr, "127.0.0.1", first, 1), addr}
		err := (&site{linked: true}).attach(t.Context(), addrs, cluster.Access{}, trust)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "server "+addr) {
			t.Errorf("%v: got %v", addrs, err)
		}
	}
}
