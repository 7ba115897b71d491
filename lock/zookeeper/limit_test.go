package zookeeper_test

import (
	"errors"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/cluster"
	service "lockbench/cluster/zookeeper"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/lock/zookeeper"
)

// testSequenceLimit runs the queues into the real end of ZooKeeper's counter, where
// every node gets the same number. One fault serves them all.
func testSequenceLimit(g *recipetest.Group, ensemble *cluster.Cluster) {
	type play struct {
		*stage
		holder lock.Locker
		hold   lock.Hold
	}
	factories := map[string]lock.Factory{
		"zk": zookeeper.New, "zk-herd": zookeeper.NewHerd, "zk-handoff": zookeeper.NewHandoff,
		"zk-library": zookeeper.NewLibrary,
	}
	plays := map[string]play{}
	var prefixes []string
	for name, factory := range factories {
		s := newStage(g.T, ensemble, factory)
		holder := s.client()
		plays[name], prefixes = play{s, holder, s.take(holder)}, append(prefixes, s.config.Prefix)
	}
	if confirmed, err := (service.Service{}).Inflict(g.Context(), ensemble, "wrap-sequence", prefixes); !confirmed {
		g.Fatalf("the counters were not wrapped: %v", err)
	}
	for name, p := range plays {
		g.Start(name, func(t *testing.T) {
			p.T = t
			if recipetest.IsLost(p.hold) {
				t.Error("the fault cost the holder its hold")
			}
			if name == "zk-library" {
				tiedWaiters(p.stage, p.hold)
				if !errors.Is(p.verdict(), errExclusion) {
					t.Errorf("verdict %v, want two holders", p.verdict())
				}
				return
			}
			pastTheLimit(p.stage, p.holder, p.hold)
			p.must(p.verdict())
		})
	}
}

// useLastNumbers makes the nodes of two clients that froze as they joined.
func useLastNumbers(s *stage) *zk.Conn {
	frozen := s.outsider()
	for range 2 {
		_, err := frozen.Create(s.dir()+"/handoff-lock-", nil, zk.FlagEphemeralSequential, zk.WorldACL(zk.PermAll))
		s.must(err)
	}
	return frozen
}

// tiedWaiters has two clients wait with the same number, and releases neither.
func tiedWaiters(s *stage, hold lock.Hold) {
	// A create that overlaps another on the leader would get a negative number.
	leader, err := s.ensemble.AwaitLeader(s.Context())
	s.must(err)
	s.config.Endpoints = []string{s.ensemble.Endpoint(leader).Addr}
	outsider := s.outsider()
	useLastNumbers(s).Close()
	s.awaitNodes(outsider, 1)
	first := s.ask(s.client())
	s.awaitNodes(outsider, 2)
	second := s.ask(s.client())
	s.awaitNodes(outsider, 3)
	s.release(hold)
	s.await(first)
	s.await(second)
}

// pastTheLimit has three clients ask while even the last name is taken, one of them
// just as it releases. Each must be served, alone and with a higher token.
func pastTheLimit(s *stage, holder lock.Locker, hold lock.Hold) {
	frozen := useLastNumbers(s)
	var line []*request
	for range 2 {
		through := testbed.Connect(s, s.ensemble)
		line = append(line, s.enqueue(s.open(through.Endpoints, longLease), through, nil))
	}
	line = append(line, s.ask(holder))
	s.release(hold)
	frozen.Close()
	served := make(chan lock.Hold)
	for _, r := range line {
		go func() { served <- s.await(r) }()
	}
	for range line {
		hold := <-served
		time.Sleep(glance / 10)
		s.release(hold)
	}
}
