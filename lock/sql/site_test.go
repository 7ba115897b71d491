package sql

import (
	"cmp"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lockbench/cluster"
	pg "lockbench/cluster/postgres"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
)

// stock is how to run a database as Debian does, and to look inside it.
type stock struct {
	edit func(cluster.Placement, *cluster.Launch)
	// limit is its max_connections.
	limit     int
	showLimit string
	// addUser makes the user app, with the password %s, no privilege beyond its own
	// tables, and every timeout that could end a wait or a hold at one second.
	addUser []string
	// sessions and waits count those of that user.
	sessions, waits string
}

var stocks = map[*dialect]stock{
	postgres: {
		edit: func(at cluster.Placement, launch *cluster.Launch) {
			recipetest.Untune(at, launch)
			for i, arg := range launch.Prepare {
				launch.Prepare[i] = strings.ReplaceAll(arg, " md5", " scram-sha-256")
			}
		},
		limit: 100, showLimit: "SHOW max_connections",
		addUser: []string{
			"CREATE ROLE team", "GRANT ALL ON SCHEMA public TO team",
			"CREATE USER app PASSWORD '%s' IN ROLE team",
			"ALTER USER app SET role = team", // as short-lived logins do, so that their tables outlive them
			"ALTER USER app SET statement_timeout = '1s'",
			"ALTER USER app SET lock_timeout = '1s'",
			"ALTER USER app SET idle_in_transaction_session_timeout = '1s'",
			"ALTER USER app SET default_transaction_isolation = serializable",
		},
		// A pooler's spare sessions are its own affair.
		sessions: "SELECT count(*) FROM pg_stat_activity WHERE usename = 'app' AND query NOT IN ('', 'DISCARD ALL')",
		waits:    "SELECT count(*) FROM pg_stat_activity WHERE usename = 'app' AND wait_event_type = 'Lock'",
	},
	mySQL: {
		edit: func(at cluster.Placement, launch *cluster.Launch) {
			recipetest.Untune(at, launch)
			launch.Command = slices.DeleteFunc(launch.Command, func(arg string) bool { return arg == "--skip-name-resolve" })
			launch.Command = append(launch.Command, "--character-set-server=utf8mb4")
			launch.Files["setup.sql"] += "GRANT ALL ON *.* TO lockbench WITH GRANT OPTION;\n"
		},
		limit: 151, showLimit: "SELECT @@max_connections",
		addUser: []string{
			"GRANT ALL ON lockbench.* TO app IDENTIFIED BY '%s' WITH MAX_STATEMENT_TIME 1",
			`SET GLOBAL innodb_lock_wait_timeout = 1, GLOBAL lock_wait_timeout = 1, GLOBAL idle_transaction_timeout = 1,
				GLOBAL idle_readonly_transaction_timeout = 1, GLOBAL idle_write_transaction_timeout = 1`,
		},
		sessions: "SELECT count(*) FROM information_schema.processlist WHERE user = 'app'",
		waits: `SELECT count(*) FROM information_schema.processlist
			WHERE user = 'app' AND (info LIKE '%FOR UPDATE' OR state = 'User lock')`,
	},
}

// site is a user's database: a stock server, and an ordinary login to it.
type site struct {
	database
	stock
	front *cluster.Cluster
	admin *sql.DB
}

func (db database) site(t *testing.T) site {
	s := site{database: db, stock: stocks[db.dialect]}
	c := recipetest.Theirs(t, recipetest.Relaunched{Service: db.service, Edit: s.edit})
	root, err := newServer(db.dialect, testbed.Config(c, recipetest.LongLease))
	must(t, err)
	connector, err := db.dialect.connector(root, (&net.Dialer{}).DialContext)
	must(t, err)
	s.admin = sql.OpenDB(connector)
	t.Cleanup(func() { _ = s.admin.Close() })

	if limit := s.count(t, s.showLimit); limit != s.limit {
		t.Fatalf("the server admits %d connections, and a stock one %d", limit, s.limit)
	}
	access := c.Topology().Access
	access.Username = "app"
	for _, statement := range s.addUser {
		_, err := s.admin.ExecContext(t.Context(), strings.ReplaceAll(statement, "%s", access.Password))
		must(t, err)
	}
	s.front = cluster.Attach(db.service, c.Endpoints(), access, nil)
	return s
}

func (s site) rig(t *testing.T, factory lock.Factory) recipetest.Rig {
	return recipetest.New(t, s.front, factory, recipetest.LongLease)
}

func (s site) count(t *testing.T, query string) (n int) {
	t.Helper()
	must(t, s.admin.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

func (s site) await(t *testing.T, query string, want int) {
	t.Helper()
	testbed.Eventually(t, fmt.Sprintf("%s gives %d", query, want), func() bool { return s.count(t, query) == want })
}

// pooled returns the site as reached through a PgBouncer with those settings,
// and otherwise Debian's. The test fails if that is sent a cancel request.
func (s site) pooled(t *testing.T, settings string) site {
	options := cluster.Options{LogDir: t.TempDir()}
	c := testbed.Start(t, pgBouncer{server: s.front.Endpoint(0), settings: settings}, testbed.Local, options)
	t.Cleanup(func() {
		log, err := os.ReadFile(options.LogFile(c.Topology().Nodes[0]))
		must(t, err)
		if line := regexp.MustCompile(`.*closing because: .*cancel.*`).Find(log); line != nil {
			t.Errorf("the pooler was sent a cancel request, which can cost another client its lock: %s", line)
		}
	})
	s.front = cluster.Attach(s.service, c.Endpoints(), c.Topology().Access, nil)
	return s
}

// pgBouncer is a pooler in front of a server.
type pgBouncer struct {
	pg.Service
	server   cluster.Endpoint
	settings string
}

func (pgBouncer) Software() cluster.Software {
	return cluster.Software{Backend: "pgbouncer", Packages: []string{"pgbouncer"}, Locate: func() (cluster.Programs, error) {
		onPath, _ := exec.LookPath("pgbouncer")
		program, err := exec.LookPath(cmp.Or(onPath, "/usr/sbin/pgbouncer"))
		return cluster.Programs{"pgbouncer": program}, err
	}}
}

func (p pgBouncer) Topology(int) (cluster.Topology, error) {
	return cluster.Topology{Nodes: cluster.Numbered("pgbouncer", 1, "client"), Access: p.server.Access}, nil
}

const pgBouncerINI = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir =
auth_type = md5
auth_file = users.txt
%s
`

func (p pgBouncer) Launch(at cluster.Placement) (cluster.Launch, error) {
	host, port, err := net.SplitHostPort(p.server.Addr)
	listen := at.Listen["client"]
	return cluster.Launch{
		Files: map[string]string{
			"pgbouncer.ini": fmt.Sprintf(pgBouncerINI, host, port, listen.Addr(), listen.Port(), p.settings),
			"users.txt":     fmt.Sprintf("%q %q\n", p.server.Access.Username, p.server.Access.Password),
		},
		Command: []string{at.Programs["pgbouncer"], "pgbouncer.ini"},
	}, err
}
