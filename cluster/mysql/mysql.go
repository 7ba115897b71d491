// Package mysql describes one MariaDB server for every runtime. Its questions
// also suit a MySQL server of the user's.
package mysql

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"lockbench/cluster"
)

// Service is a single server.
type Service struct{}

var debian = cluster.Programs{"mariadbd": "/usr/sbin/mariadbd", "mariadb-install-db": "/usr/bin/mariadb-install-db"}

// Software is the server on PATH, or else Debian's, which only root has there.
func (Service) Software() cluster.Software {
	return cluster.Software{
		Backend:  "mysql",
		Packages: []string{"mariadb-server"},
		Locate:   locate,
		InImage:  maps.Clone(debian),
		// On older servers, GET_LOCK releases the lock that the session has. Those
		// that Launch cannot run have no program called mariadbd.
		Least: cluster.Least{"MariaDB": "10.0.2", "MySQL": "5.7"},
		Version: cluster.VersionQuery{
			Command:  func(p cluster.Programs) []string { return []string{p["mariadbd"], "--no-defaults", "--version"} },
			Products: map[string]*regexp.Regexp{"MariaDB": regexp.MustCompile(`Ver ([\d.]+)\S*-MariaDB`)},
		},
	}
}

func locate() (cluster.Programs, error) {
	programs := cluster.Programs{}
	for name, usual := range debian {
		found, err := exec.LookPath(name)
		if err != nil {
			if found, _ = exec.LookPath(usual); found == "" {
				return nil, err
			}
		}
		programs[name] = found
	}
	return programs, nil
}

// settings keep InnoDB's files small, since each trial writes them anew.
var settings = map[string]string{
	"innodb_flush_log_at_trx_commit": "1",
	"innodb_log_file_size":           "16M",
	"innodb_buffer_pool_size":        "64M",
	"innodb_use_native_aio":          "0",
	"max_connections":                "1200",
	"back_log":                       "1200",
}

// Topology has a new password each time, as every user of this machine can
// reach the port.
func (Service) Topology(nodes int) (cluster.Topology, error) {
	if nodes != 0 && nodes != 1 {
		return cluster.Topology{}, fmt.Errorf("MariaDB runs as 1 node, not %d: its locks live on one server", nodes)
	}
	return cluster.Topology{
		About:      "1 MariaDB server",
		Durability: "fsync at each commit; named and row locks in memory",
		Settings:   maps.Clone(settings),
		Nodes:      cluster.Numbered("mysql", 1, "client"),
		Access:     cluster.Access{Username: "lockbench", Password: rand.Text(), Database: "lockbench"},
	}, nil
}

const setup = "CREATE DATABASE IF NOT EXISTS `%[1]s`;\nGRANT ALL ON `%[1]s`.* TO '%[2]s'@'%%' IDENTIFIED BY '%[3]s';\n"

// Launch reads no option file, and gives the server a temporary folder of its
// own: at its start it deletes the temporary tables that it finds there. Paths
// are relative, to the data folder once the server has entered it: the installer
// mangles some characters, and TMPDIR is a list.
func (Service) Launch(at cluster.Placement) (cluster.Launch, error) {
	client, access := at.Listen["client"], at.Topology.Access
	options := []string{"--no-defaults", "--datadir=./data", "--skip-name-resolve"}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		options = append(options, "--"+name+"="+settings[name])
	}
	return cluster.Launch{
		Files:   map[string]string{"setup.sql": fmt.Sprintf(setup, access.Database, access.Username, access.Password)},
		Env:     []string{"TMPDIR=."},
		Prepare: slices.Concat([]string{at.Programs["mariadb-install-db"]}, options, []string{"--skip-test-db", "--debug-no-sync"}),
		Command: slices.Concat([]string{at.Programs["mariadbd"]}, options, []string{
			"--bind-address=" + client.Addr().String(), fmt.Sprint("--port=", client.Port()), "--socket=",
			"--init-file=../setup.sql", "--log-warnings=1",
		}),
	}, nil
}

// EffectiveLease rounds up, as the server drops idle sessions after a whole
// number of seconds.
func (Service) EffectiveLease(_ context.Context, _ cluster.Endpoint, asked time.Duration) (time.Duration, error) {
	return (asked + time.Second - 1).Truncate(time.Second), nil
}
