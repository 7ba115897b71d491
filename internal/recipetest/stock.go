package recipetest

import (
	"slices"
	"strings"
	"testing"

	"lockbench/cluster"
	"lockbench/internal/testbed"
)

// Relaunched is a service that is started otherwise, such as without our tuning.
type Relaunched struct {
	cluster.Service
	// Edit changes how the service would run a node.
	Edit func(cluster.Placement, *cluster.Launch)
}

// Launch is the service's, edited.
func (s Relaunched) Launch(at cluster.Placement) (cluster.Launch, error) {
	launch, err := s.Service.Launch(at)
	if err == nil {
		s.Edit(at, &launch)
	}
	return launch, err
}

// Untune is an Edit for a service that passes each of its settings as --name=value.
func Untune(at cluster.Placement, launch *cluster.Launch) {
	ours := func(arg string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		_, tuned := at.Topology.Settings[name]
		return tuned
	}
	launch.Prepare, launch.Command = slices.DeleteFunc(launch.Prepare, ours), slices.DeleteFunc(launch.Command, ours)
}

// Theirs runs one node until the test ends, and returns it as --connect knows a
// user's server: by its address and login alone.
func Theirs(t *testing.T, service Relaunched) *cluster.Cluster {
	t.Helper()
	c := testbed.StartNodes(t, service, 1, testbed.Local, cluster.Options{})
	return cluster.Attach(service.Service, c.Endpoints(), c.Topology().Access, nil)
}
