package locktest

import (
	"testing"

	"lockbench/cluster"
	"lockbench/cluster/backendfile"
)

// Backend is the service that a backend file describes, for Run or Benchmark. A bad
// file ends the test, with its line and the cause.
func Backend(t testing.TB, path string) cluster.Service {
	t.Helper()
	service, err := backendfile.Load(path)
	if err != nil {
		t.Fatal(tell(err.Error()))
	}
	return service
}
