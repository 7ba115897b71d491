package locktest

import (
	"context"
	"fmt"
	"os"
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

func newCall(t testing.TB) call {
	calls.Lock()
	defer calls.Unlock()
	calls.made[t.Name()]++
	t.Cleanup(func() {
		calls.Lock()
		defer calls.Unlock()
		delete(calls.made, t.Name())
	})
	return call{t, fmt.Sprintf("%s#%d", t.Name(), calls.made[t.Name()])}
}

// selection is the flags that run only this call's test.
func (c call) selection() []string {
	if _, ok := c.t.(*testing.B); ok {
		return []string{"-test.run=^$", "-test.bench=" + exactly(c.t.Name())}
	}
	return []string{"-test.run=" + exactly(c.t.Name())}
}

// drivers starts the copy with the protocol on descriptor 3, so that whatever
// the test prints goes to the log.
func (c call) drivers(context.Context, string) ([]driver.Command, error) {
	self, err := os.Executable()
	ownFlags := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-test.") })
	return []driver.Command{{
		Path: "/bin/sh",
		Args: slices.Concat([]string{"-c", `exec "$0" "$@" 3>&1 1>&2`, self}, c.selection(), ownFlags),
		Env:  []string{serveVariable + "=" + c.id},
	}}, err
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
