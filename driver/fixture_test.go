package driver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"

	"lockbench/internal/recipetest"
	"lockbench/lock"
	"lockbench/lock/memory"
)

const roleVariable = "DRIVER_TEST_ROLE"

// TestMain lets the test binary play a driver, or a harness that gets killed.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "driver":
		Serve(openPuppet)
	case "memory":
		Serve(memory.New())
	case "harness":
		freezeAndWait()
	default:
		goleak.VerifyTestMain(m)
	}
}

func self(role string) Command {
	// The race detector would otherwise sleep for a second at exit.
	return Command{Path: os.Args[0], Env: []string{roleVariable + "=" + role, "GORACE=atexit_sleep_ms=0"}}
}

// puppet is a lock that does what each key says.
type puppet struct{ config lock.Config }

func openPuppet(_ context.Context, config lock.Config) (lock.Locker, error) {
	if config.Username == "nobody" {
		return nil, fmt.Errorf("no login with %s", config.Password)
	}
	return puppet{config}, nil
}

func (p puppet) Close() error { return nil }

func (p puppet) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	h := &puppetHold{key: key, lost: make(chan struct{})}
	switch key {
	case "busy":
		return nil, fmt.Errorf("wrapped: %w", lock.ErrBusy)
	case "config":
		return nil, errors.New(describe(p.config))
	case "wait":
		<-ctx.Done()
		return nil, errors.New("gave up")
	case "granted when cancelled":
		<-ctx.Done()
	case "stuck":
		select {}
	case "panic":
		fmt.Println("logging in with", p.config.Password)
		panic("the recipe has a bug")
	case "lost at once":
		close(h.lost)
	case "lost soon":
		time.AfterFunc(10*time.Millisecond, func() { close(h.lost) })
	}
	return h, nil
}

func describe(c lock.Config) string {
	tls := *c.TLS
	c.TLS, c.Password = nil, fmt.Sprintf("%x", c.Password)
	return fmt.Sprintf("%+v %+v", c, tls)
}

type puppetHold struct {
	key  string
	lost chan struct{}
}

func (h *puppetHold) Token() uint64         { return math.MaxUint64 - uint64(len(h.key)) }
func (h *puppetHold) Lost() <-chan struct{} { return h.lost }

func (h *puppetHold) Release(context.Context) error {
	if h.key == "release fails" {
		return errors.New("not the owner")
	}
	return nil
}

// script is a driver that answers pings and opens, and runs the shell code on
// an acquire, with $id set.
func script(onAcquire string) Command {
	return Shell(`while read -r line; do
		id=${line#*:}; id=${id%%,*}
		case $line in
		*'"ping"'*) printf '{"id":%s,"type":"pong","version":1}\n' $id;;
		*'"acquire"'*) ` + onAcquire + `;;
		*) printf '{"id":%s,"type":"ok"}\n' $id;;
		esac
	done`)
}

var patient = limits{start: time.Minute, pong: time.Minute, exit: time.Minute}

func launch(t testing.TB, command Command, options Options, limits limits) *Process {
	t.Helper()
	p, err := start(t.Context(), command, options, limits)
	must(t, err)
	t.Cleanup(func() { _ = p.Kill() })
	return p
}

func open(t testing.TB, p *Process, config lock.Config) lock.Locker {
	t.Helper()
	locker, err := p.Open(t.Context(), config)
	must(t, err)
	return locker
}

func acquire(t testing.TB, locker lock.Locker, key string) lock.Hold {
	t.Helper()
	hold, err := locker.Acquire(t.Context(), key)
	must(t, err)
	return hold
}

// acquireLater returns where the error will arrive.
func acquireLater(locker lock.Locker, key string) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := locker.Acquire(context.Background(), key)
		result <- err
	}()
	return result
}

var must, isLost = recipetest.Must, recipetest.IsLost
