// Package postgres describes PostgreSQL for every runtime: one server, or a primary
// with a standby.
package postgres

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"lockbench/cluster"
)

// Service is PostgreSQL. The zero value is a single server.
type Service struct {
	// Standby adds an asynchronous standby, which is promoted when it loses its primary.
	Standby bool
}

// Software is the server on PATH, or else the newest of Debian's.
func (Service) Software() cluster.Software {
	return cluster.Software{
		Backend:  "postgres",
		Packages: []string{"postgresql"},
		Locate:   locate,
		InImage:  cluster.Programs{"bin": ""},       // see findBin
		Least:    cluster.Least{"PostgreSQL": "14"}, // for idle_session_timeout, which is the recipes' lease
		Version: cluster.VersionQuery{
			Command:  func(p cluster.Programs) []string { return shell(p, `exec "$bin/postgres" --version`) },
			Products: map[string]*regexp.Regexp{"PostgreSQL": regexp.MustCompile(`\(PostgreSQL\) (\S+)`)},
		},
	}
}

// debianBins matches a folder for each major version, the newest last.
const debianBins = "/usr/lib/postgresql/[1-9][0-9]/bin"

// findBin picks the newest server in an image, where only the node itself can look.
const findBin = `bin=$1; shift
[ -n "$bin" ] || for server in ` + debianBins + `/postgres; do bin=${server%/*}; done
`

// shell runs a script that finds the server's programs in $bin.
func shell(programs cluster.Programs, script string, args ...string) []string {
	return append([]string{"sh", "-ec", findBin + script, "sh", programs["bin"]}, args...)
}

func locate() (cluster.Programs, error) {
	server, err := exec.LookPath("postgres")
	if debian, _ := filepath.Glob(debianBins + "/postgres"); err != nil && len(debian) > 0 {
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
func (s Service) Topology(nodes int) (cluster.Topology, error) {
	t := cluster.Topology{
		About:      "1 PostgreSQL server",
		Durability: "fsync at each commit; session and row locks in memory",
		Settings:   maps.Clone(settings),
		Nodes:      cluster.Numbered("pg", 1, "client"),
		Access:     cluster.Access{Username: "lockbench", Password: rand.Text(), Database: "postgres"},
	}
	if s.Standby {
		addStandby(&t)
	}
	if nodes != 0 && nodes != len(t.Nodes) {
		return cluster.Topology{}, fmt.Errorf("PostgreSQL runs as 1 node, or as the 2 of postgres-standby, and here not as %d", nodes)
	}
	return t, nil
}

// prepare does not sync the new files: a kill leaves the page cache whole. The
// md5 method spares a thousand clients the key stretching of SCRAM.
const prepare = `"$bin/initdb" -D data --username "$1" --pwfile password --auth md5 --no-locale --encoding UTF8 --no-sync --no-instructions
echo 'host all,replication all all md5' > data/pg_hba.conf
echo 'CREATE EXTENSION pg_stat_statements' | "$bin/postgres" --single -F -D data -c exit_on_error=on postgres`

// Launch keeps shared memory in the node's folder where it can, so that it goes
// with the folder.
func (s Service) Launch(at cluster.Placement) (cluster.Launch, error) {
	client, access := at.Listen["client"], at.Topology.Access
	options := []string{
		"-D", "data", "-h", client.Addr().String(), "-p", fmt.Sprint(client.Port()),
		"--unix_socket_directories=", "--dynamic_shared_memory_type=mmap",
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		options = append(options, "--"+name+"="+settings[name])
	}
	launch := cluster.Launch{
		Files:   map[string]string{"password": access.Password},
		Prepare: shell(at.Programs, prepare, access.Username),
		Command: shell(at.Programs, `exec "$bin/postgres" "$@"`, options...),
		Quit:    syscall.SIGQUIT,
	}
	if s.Standby {
		launchInPair(&launch, at, options)
	}
	return launch, nil
}
