// Package postgres describes one PostgreSQL server for every runtime.
package postgres

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"lockbench/cluster"
)

// Service is a single server.
type Service struct{}

// Software is the server on PATH, or else the newest of Debian's.
func (Service) Software() cluster.Software {
	return cluster.Software{
		Backend:  "postgres",
		Packages: []string{"postgresql"},
		Locate:   locate,
		InImage:  cluster.Programs{"bin": "/usr/lib/postgresql/15/bin"},
	}
}

func locate() (cluster.Programs, error) {
	server, err := exec.LookPath("postgres")
	if debian, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/postgres"); err != nil && len(debian) > 0 {
		server, err = slices.Max(debian), nil
	}
	if err != nil {
		return nil, err
	}
	server, err = filepath.EvalSymlinks(server) // initdb is beside the real file
	return cluster.Programs{"bin": filepath.Dir(server)}, err
}

var settings = map[string]string{
	"fsync":                    "on",
	"synchronous_commit":       "on",
	"max_connections":          "1200",
	"shared_buffers":           "64MB",
	"shared_preload_libraries": "pg_stat_statements",
}

// Topology has a new password each time, as every user of this machine can
// reach the port.
func (Service) Topology(nodes int) (cluster.Topology, error) {
	if nodes != 0 && nodes != 1 {
		return cluster.Topology{}, fmt.Errorf("PostgreSQL runs as 1 node, not %d: its locks live on one server", nodes)
	}
	return cluster.Topology{
		About:      "1 PostgreSQL server",
		Durability: "fsync at each commit; session and row locks in memory",
		Settings:   maps.Clone(settings),
		Nodes:      cluster.Numbered("pg", 1, "client"),
		Access:     cluster.Access{Username: "lockbench", Password: rand.Text(), Database: "postgres"},
	}, nil
}

// prepare does not sync the new files: a kill leaves the page cache whole. The
// md5 method spares a thousand clients the key stretching of SCRAM.
const prepare = `"$0/initdb" -D data --username "$1" --pwfile password --auth md5 --no-locale --encoding UTF8 --no-sync --no-instructions
echo 'host all all all md5' > data/pg_hba.conf
echo 'CREATE EXTENSION pg_stat_statements' | "$0/postgres" --single -F -D data -c exit_on_error=on postgres`

// Launch keeps shared memory in the node's folder where it can, so that it goes
// with the folder.
func (Service) Launch(at cluster.Placement) (cluster.Launch, error) {
	bin, client, access := at.Programs["bin"], at.Listen["client"], at.Topology.Access
	command := []string{
		bin + "/postgres", "-D", "data", "-h", client.Addr().String(), "-p", fmt.Sprint(client.Port()),
		"--unix_socket_directories=", "--dynamic_shared_memory_type=mmap",
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		command = append(command, "--"+name+"="+settings[name])
	}
	return cluster.Launch{
		Files:   map[string]string{"password": access.Password},
		Prepare: []string{"sh", "-ec", prepare, bin, access.Username},
		Command: command,
		Quit:    syscall.SIGQUIT,
	}, nil
}
