package locktest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"lockbench/driver"
	"lockbench/lock"
)

// serveVariable tells a copy of the test binary which call it is to serve.
const serveVariable = "LOCKBENCH_SERVE"

// call is one use of this package, named so that a copy of the binary finds it
// again: a test may try several locks, and each copy must serve the right one.
type call struct {
	t  testing.TB
	id string
}

var calls = struct {
	sync.Mutex
	made map[string]int
}{made: map[string]int{}}

// newCall counts the calls with each function apart, since a test that ranges
// over a map makes them in another order in each process.
func newCall(t testing.TB, factory lock.Factory) call {
	name := t.Name() + " " + runtime.FuncForPC(reflect.ValueOf(factory).Pointer()).Name()
	return call{t, fmt.Sprintf("%s#%d", name, count(t, name))}
}

// count says how often it has been given this name, in the life of the test.
func count(t testing.TB, name string) int {
	calls.Lock()
	defer calls.Unlock()
	calls.made[name]++
	t.Cleanup(func() {
		calls.Lock()
		defer calls.Unlock()
		delete(calls.made, name)
	})
	return calls.made[name]
}

// selection is the flags that run only the test of this name, or the benchmark if t is one.
func selection(t testing.TB, name string) []string {
	if _, ok := t.(*testing.B); ok {
		return []string{"-test.run=^$", "-test.bench=" + exactly(name)}
	}
	return []string{"-test.run=" + exactly(name)}
}

// drivers starts the copy with the protocol on descriptor 3, so that whatever
// the test prints goes to the log. A copy runs no clean-up, so its t.TempDir is
// put in the scratch folder.
func (c call) drivers(_ context.Context, scratch string) ([]driver.Command, error) {
	self, err := os.Executable()
	return []driver.Command{{
		Path: "/bin/sh",
		Args: slices.Concat([]string{"-c", `exec "$0" "$@" 3>&1 1>&2`, self}, selection(c.t, c.t.Name()), inherited(os.Args[1:])),
		Env:  []string{serveVariable + "=" + c.id, "GOTMPDIR=" + scratch},
	}}, err
}

// inherited is the arguments that may decide which lock a test builds: all but
// the flags of package testing, and -test.short.
func inherited(args []string) (kept []string) {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		known := flag.Lookup(name)
		if known == nil || !strings.HasPrefix(name, "test.") || name == "test.short" {
			kept = append(kept, args[i])
		} else if _, isSwitch := known.Value.(interface{ IsBoolFlag() bool }); !isSwitch && !hasValue {
			i++ // its value, which would end the copy's parsing of flags
		}
	}
	return kept
}

// serveIfChild says whether this process is a copy. A copy passes over every
// call but its own, from which it never returns.
func (c call) serveIfChild(factory lock.Factory) bool {
	wanted := os.Getenv(serveVariable)
	if wanted == c.id {
		if err := driver.ServeStreams(context.Background(), factory, os.Stdin, os.NewFile(3, "protocol")); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	return wanted != ""
}
