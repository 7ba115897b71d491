package locktest_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"lockbench/internal/testbed"
	recipes "lockbench/lock/redis"
	"lockbench/locktest"
)

func TestALockIsJudgedOnABackendFromAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "redis.yaml")
	err := os.WriteFile(path, []byte(`version: 1
name: redis
packages: [redis-server]
command: redis-server --bind {{address.host}} --port {{address.port}} --appendonly yes --appendfsync always
ready: {send: "PING\r\n", expect: PONG}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	service := locktest.Backend(t, path)
	testbed.Require(t, service, testbed.Local)
	locktest.Run(t, service, recipes.NewFenced, func(s *locktest.Scenario) {
		s.Nemesis, s.Duration = []string{"kill"}, 4*time.Second
	})
}
