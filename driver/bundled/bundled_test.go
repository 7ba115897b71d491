package bundled

import (
	"strings"
	"testing"
	"time"

	"lockbench/cluster"
	"lockbench/cluster/redis"
	"lockbench/cluster/zookeeper"
	"lockbench/driver"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
	zklock "lockbench/lock/zookeeper"
)

var must = recipetest.Must

func prepare(t *testing.T, d Driver) driver.Command {
	t.Helper()
	testbed.Need(t, nil)
	testbed.Need(t, d.Check(t.Context()))
	command, err := d.Command(t.Context(), t.TempDir())
	must(t, err)
	return command
}

// start fails the test if the driver ever misbehaves.
func start(t *testing.T, command driver.Command) lock.Factory {
	t.Helper()
	process, err := driver.Start(t.Context(), command, driver.Options{Log: t.Output()})
	must(t, err)
	t.Cleanup(func() { must(t, process.Close()) })
	if !process.Local() {
		t.Error("the driver cannot be frozen")
	}
	return process.Open
}

func contract(r recipetest.Rig) {
	r.Excludes(4, 5)
	r.KeepsKeysApart()
	r.ForgetsCancelledWaiter()
}

// meetsTheReference wants each key at the path that zk has for it, which queues behind any library's node.
func meetsTheReference(t *testing.T, c *cluster.Cluster, r recipetest.Rig) {
	reference := recipetest.Rig{T: t, Cluster: c, Factory: zklock.New, Config: r.Config}
	for _, key := range []string{"a*b~ c+é/%", "zookeeper"} {
		r.Take(r.Open(), key)
		reference.Refused(reference.Open(), key, 200*time.Millisecond)
	}
}

func TestZooKeeperLibraries(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t, zookeeper.Service{}, testbed.Local, cluster.Options{})
	for name, d := range map[string]Driver{"curator": Curator, "kazoo": Kazoo} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			factory := start(t, prepare(t, d))
			r := recipetest.New(t, c, factory, recipetest.LongLease)
			contract(r)
			meetsTheReference(t, c, r)
			abilities := []lock.Ability{lock.CanShare, lock.CanReadWrite, lock.CanPermit, lock.CanElect}
			if name == "curator" {
				abilities = append(abilities, lock.CanReenter, lock.CanDowngrade)
			}
			r.HasAbilities(abilities...)
			t.Run("cut holder", func(t *testing.T) { recipetest.New(t, c, factory, 4*time.Second).WarnsCutHolder() })

			// Under the chroot, the key that is held here is another.
			r.Take(r.Open(), "held")
			guarded := r.BehindTLS()
			guarded.Config.Username, guarded.Config.Password, guarded.Config.Database = "app", "secret", r.Config.Prefix
			guarded.Pass(guarded.Open(), "held")
		})
	}
}

func TestRedisPy(t *testing.T) {
	t.Parallel()
	factory := start(t, prepare(t, RedisPy))
	r := recipetest.New(t, testbed.Start(t, redis.Service{}, testbed.Local, cluster.Options{}), factory, recipetest.LongLease)
	contract(r)
	r.HasAbilities(lock.CanShare)

	r.Take(r.Open(), "held")
	guarded := r.BehindTLS()
	guarded.Config.Database = "5"
	guarded.Pass(guarded.Open(), "held")
	stranger := guarded.Config
	stranger.Endpoints = []string{strings.Replace(stranger.Endpoints[0], "127.0.0.1", "localhost", 1)}
	if _, err := factory(t.Context(), stranger); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("a certificate for another name gave %v", err)
	}
	guarded.Config.Username, guarded.Config.Password = "nobody", "guess"
	if _, err := factory(t.Context(), guarded.Config); err == nil {
		t.Error("a wrong login was accepted")
	}

	r = recipetest.New(t, testbed.StartNodes(t, redis.Service{}, 3, testbed.Local, cluster.Options{}), factory, recipetest.LongLease)
	r.Config.Endpoints = testbed.Connect(t, r.Cluster).Endpoints
	r.Excludes(2, 3)
}

func TestMinimalExample(t *testing.T) {
	t.Parallel()
	command := prepare(t, RedisPy) // for its Python
	command.Args = []string{"../../examples/drivers/minimal.py"}
	c := testbed.Start(t, redis.Service{}, testbed.Local, cluster.Options{})
	r := recipetest.New(t, c, start(t, command), recipetest.LongLease)
	contract(r)

	command.Args = []string{"../../examples/drivers/election.py"}
	recipetest.New(t, c, start(t, command), recipetest.LongLease).HasAbilities(lock.CanElect)

	r.Take(r.Open(), "k0")
	must(t, redis.Service{}.Sweep(t.Context(), r.Endpoint(), r.Config.Prefix))
	if _, err := r.Open().Acquire(t.Context(), "k0"); err != nil {
		t.Errorf("the sweep missed its key: %v", err)
	}
}

func TestCheckNamesWhatIsMissing(t *testing.T) {
	t.Setenv(pythonVariable, "/no/such/python")
	t.Setenv(classpathVariable, "/no/such/jars/*")
	for want, d := range map[string]Driver{"python3-kazoo": Kazoo, "python3-redis": RedisPy, "apt-get install": Curator} {
		_, preparing := d.Command(t.Context(), t.TempDir())
		for _, err := range []error{d.Check(t.Context()), preparing} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a word on %s", err, want)
			}
		}
	}
}
