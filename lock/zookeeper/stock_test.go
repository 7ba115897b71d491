package zookeeper_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/cluster"
	service "lockbench/cluster/zookeeper"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
)

// stockLease is the shortest session that a stock server grants.
const stockLease = 4 * time.Second

// stock is one server with the settings of Debian's zoo.cfg. The additions let
// tests see inside it, and keep it off port 8080 and its log small.
type stock struct {
	service.Service
	dir string
}

func (*stock) Topology(int) (cluster.Topology, error) {
	return cluster.Topology{Nodes: cluster.Numbered("zk", 1, "client", "quorum", "election")}, nil
}

func (s *stock) Launch(at cluster.Placement) (cluster.Launch, error) {
	launch, err := s.Service.Launch(at)
	if err != nil {
		return launch, err
	}
	client := at.Listen["client"]
	s.dir = at.Dir
	launch.Files["zoo.cfg"] = "tickTime=2000\ninitLimit=10\nsyncLimit=5\n" +
		fmt.Sprintf("dataDir=./data\nclientPortAddress=%s\nclientPort=%d\n", client.Addr(), client.Port()) +
		"4lw.commands.whitelist=srvr,mntr\nadmin.enableServer=false\npreAllocSize=64\n"
	return launch, nil
}

// backUp copies the transaction log, and returns a function that puts it back.
func (s *stock) backUp(t *testing.T) (restore func()) {
	log := filepath.Join(s.dir, "data", "version-2", "log.1")
	content, err := os.ReadFile(log)
	recipetest.Must(t, err)
	return func() { recipetest.Must(t, os.WriteFile(log, content, 0o600)) }
}

// kept counts a server's connections, sessions, lock nodes and watches.
func kept(t *testing.T, addr string) (total int) {
	conn, err := net.Dial("tcp", addr)
	recipetest.Must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "mntr")
	recipetest.Must(t, err)
	answer, err := io.ReadAll(conn)
	recipetest.Must(t, err)
	for _, name := range []string{"num_alive_connections", "global_sessions", "ephemerals_count", "watch_count"} {
		_, rest, _ := strings.Cut(string(answer), "\nzk_"+name+"\t")
		value, _, _ := strings.Cut(rest, "\n")
		n, err := strconv.Atoi(value)
		recipetest.Must(t, err)
		total += n
	}
	return total
}

func TestOnStockServer(t *testing.T) {
	t.Parallel()
	server := &stock{}
	c := testbed.Start(t, server, testbed.Local, cluster.Options{})
	attached := cluster.Attach(service.Service{}, c.Endpoints(), cluster.Access{}, nil)
	for name, factory := range correct {
		t.Run("storm on "+name, func(t *testing.T) {
			recipetest.New(t, attached, factory, longLease).SurvivesStorm(func() int { return kept(t, c.Endpoints()[0]) })
		})
	}
	t.Run("restored from a backup", func(t *testing.T) { testRestore(t, c, server) })
}

// testRestore brings back a state in which each client holds its key. Some then
// find the server behind them, and the others find that it has overtaken them.
func testRestore(t *testing.T, c *cluster.Cluster, server *stock) {
	type client struct {
		recipetest.Rig
		locker lock.Locker
		path   *cluster.Client
	}
	var (
		behind, overtaken []client
		holds             []lock.Hold
	)
	for _, factory := range correct {
		for _, group := range []*[]client{&behind, &overtaken} {
			r := recipetest.New(t, c, factory, stockLease)
			locker, path := r.OpenLinked()
			*group, holds = append(*group, client{r, locker, path}), append(holds, r.Take(locker, key))
		}
	}
	advance := func(transactions int) {
		outsider := newStage(t, c, nil).outsider()
		defer outsider.Close()
		for range transactions {
			_, err := outsider.Multi(&zk.CheckVersionRequest{Path: "/", Version: -1})
			recipetest.Must(t, err)
		}
	}
	restore := server.backUp(t)
	advance(150)
	for _, hold := range holds {
		recipetest.Must(t, hold.Release(t.Context()))
	}
	var cuts []*link.Cut
	for i := range behind {
		behind[i].Pass(behind[i].locker, key)
		overtaken[i].Pass(overtaken[i].locker, key)
	}
	recipetest.Must(t, c.Kill(t.Context(), 0))
	restore()
	time.Sleep(stockLease) // a restore takes longer than a session lasts
	for _, client := range overtaken {
		cuts = append(cuts, client.path.Cut(link.Both))
	}
	recipetest.Must(t, c.Restart(t.Context(), 0))

	for _, client := range behind {
		client.Pass(client.locker, key)
	}
	advance(300)
	for i, client := range overtaken {
		cuts[i].Heal()
		client.Pass(client.locker, key)
	}
}
