package redis_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
	service "lockbench/cluster/redis"
	"lockbench/internal/freeport"
	"lockbench/internal/recipetest"
	"lockbench/lock"
)

// guard opens a TLS port, and adds a user who may use only what is under the
// prefix, and of the dangerous commands only INFO. It returns that user's way in.
func guard(r rig) lock.Config {
	pem, trust := recipetest.Certificate(r)
	// The server may run as another user, who cannot enter a t.TempDir.
	dir, err := r.server().ConfigGet(r.Context(), "dir").Result()
	must(r, err)
	file := filepath.Join(dir["dir"], "tls.pem")
	must(r, os.WriteFile(file, []byte(pem), 0o644))

	var ports freeport.Set
	r.Cleanup(ports.Close)
	addr, err := ports.Reserve()
	must(r, err)
	config := r.Config
	config.Endpoints, config.TLS = []string{addr.String()}, trust
	config.Username, config.Password, config.Database = "app", "secret", "5"
	own := config.Prefix + ":*"
	for _, command := range [][]any{
		{"CONFIG", "SET", "tls-cert-file", file, "tls-key-file", file, "tls-auth-clients", "no", "tls-port", fmt.Sprint(addr.Port())},
		{"ACL", "SETUSER", "app", "on", ">secret", "~" + own, "resetchannels", "&" + own, "+@all", "-@dangerous", "+info"},
	} {
		must(r, r.server().Do(r.Context(), command...).Err())
	}
	return config
}

func TestCredentialsDatabaseAndTLSAreHonoured(t *testing.T) {
	c := oneNode(t)
	config := guard(newRig(t, c, nil))
	database := goredis.NewClient(&goredis.Options{Addr: c.Endpoint(0).Addr, DB: 5})
	defer func() { must(t, database.Close()) }()

	recipetest.Together(t, recipes(), func(t *testing.T, factory lock.Factory) {
		locker, err := factory(t.Context(), config)
		must(t, err)
		defer func() { must(t, locker.Close()) }()
		hold, err := locker.Acquire(t.Context(), t.Name())
		must(t, err)
		if database.Exists(t.Context(), config.Prefix+":lock:"+t.Name()).Val() != 1 {
			t.Error("the lock is not in its database")
		}
		must(t, hold.Release(t.Context()))

		wrong := config
		wrong.Password = "guess"
		if _, err := factory(t.Context(), wrong); err == nil || !strings.Contains(err.Error(), "WRONGPASS") || strings.Contains(err.Error(), "guess") {
			t.Errorf("a wrong password gave %v", err)
		}
	})

	must(t, database.Do(t.Context(), "ACL", "SETUSER", "app", "-info").Err())
	tls, err := config.TLS.Load()
	must(t, err)
	at := cluster.Endpoint{Addr: config.Endpoints[0], TLS: tls, Access: cluster.Access{Username: "app", Password: "secret", Database: "5"}}
	if _, err := (service.Service{}).Counters(t.Context(), at); err == nil || !strings.Contains(err.Error(), "NOPERM") {
		t.Errorf("a refused INFO gave %v", err)
	}
	before := database.DBSize(t.Context()).Val()
	must(t, service.Service{}.Sweep(t.Context(), at, config.Prefix))
	if after := database.DBSize(t.Context()).Val(); before == 0 || after != 0 {
		t.Errorf("the sweep left %d keys of %d", after, before)
	}
}
