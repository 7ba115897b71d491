package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lockbench/history"
	"lockbench/internal/testbed"
	"lockbench/results"
)

// refuses expects each line of arguments to be turned down in those words, with no folder made.
func refuses(t *testing.T, command string, wanted map[string]string) {
	t.Helper()
	inScratch(t)
	for args, want := range wanted {
		benchSays(t, exitCouldNotRun, want, append([]string{command}, strings.Fields(args)...)...)
	}
	if _, err := os.Stat("runs"); err == nil {
		t.Error("it made a folder")
	}
}

func TestOutageRefusesBadRequestsBeforeStartingAnything(t *testing.T) {
	refuses(t, "outage", map[string]string{
		"--tries=0":        "--tries",
		"--max-outage=-1s": "--max-outage",
		"--workers=2":      "--workers",
		"--nemesis=cancel": "no outage to time",
		"--recipe=memory":  "no outage to time",
		"--recipe=zk,redis-spin --nemesis=partition": "only one node",
	})
}

// longestGap is the longest time between two grants of a trial, from its first fault on.
func longestGap(t *testing.T, dir string) (longest int64) {
	reader, err := history.Open([]string{filepath.Join(dir, results.HistoryFile)}, history.OpenOptions{})
	must(t, err)
	defer reader.Close()
	var last int64
	for over := false; ; {
		events, err := reader.Next()
		for _, e := range events {
			switch {
			case e.Op == history.Fault && e.Type == history.Invoke:
				last = e.Time
			case e.Op == history.Fault:
				over = true
			case e.Op == history.Acquire && e.Type == history.OK && last > 0:
				if longest, last = max(longest, e.Time-last), e.Time; over {
					return longest
				}
			}
		}
		if errors.Is(err, io.EOF) {
			t.Fatal("no grant follows a fault")
		}
		must(t, err)
	}
}

func TestAnOutageIsTheGapInTheHistory(t *testing.T) {
	needs(t, testbed.Local, "etcd")
	t.Parallel()
	p := newCommand(t, "outage", "--recipe=etcd", "--nemesis=kill:leader", "--tries=1").finish(0, "the leader killed", "try 1 of 1")
	got := p.summary().Trials[0]
	if gap := longestGap(t, filepath.Join(p.out, got.Dir)); got.OutageNS.Max != gap || gap < 100e6 || got.Outage.UntilHealed > 0 {
		t.Errorf("the history has a gap of %d ns, and the summary %+v and %+v", gap, got.OutageNS, got.Outage)
	}
}

func TestAKilledHolderBlocksForItsLeaseWhichMayBeTooLong(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	p := newCommand(t, "outage", "--recipe=redis-fenced", "--nemesis=kill-client:holder", "--lease=1s", "--tries=2", "--max-outage=300ms")
	if got := p.finish(1, "300ms allowed").summary().Trials[0]; got.Outage.Tries != 2 || got.OutageNS.Median < 500e6 || got.Safety() != "held" {
		t.Errorf("got %+v and %+v", got.OutageNS, got.Outage)
	}
}

func TestALockThatNeverRecoversIsShownAsThat(t *testing.T) {
	needs(t, testbed.Local, "pg-row")
	t.Parallel()
	p := newCommand(t, "outage", "--recipe=pg-row", "--nemesis=kill-client:holder", "--lease=200ms", "--workers=3").finish(1, "never recovers")
	if got := p.summary().Trials[0]; !got.Outage.Never || got.OutageNS != nil {
		t.Errorf("got %+v and %+v", got.OutageNS, got.Outage)
	}
}

func TestAnInterruptedOutageKeepsOnlyItsWholeTries(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	p := newCommand(t, "outage", "--recipe=redis-fenced", "--nemesis=kill-client:holder", "--lease=1m").start("fault: kill-client")
	must(t, p.cmd.Process.Signal(syscall.SIGINT))
	if got := p.finish(3, "interrupted").summary().Trials[0]; got.Outage.Tries != 0 || got.Outage.Never || got.OutageNS != nil {
		t.Errorf("got %+v and %+v", got.OutageNS, got.Outage)
	}
}
