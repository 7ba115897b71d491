package locktest_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"lockbench/lock"
	"lockbench/lock/memory"
	"lockbench/locktest"
	"lockbench/results"
)

var (
	story = flag.String("story", "", "which trial a copy of the test binary runs")
	_     = flag.String("password", "", "a flag of the test's own")
)

// stuckToken is a sound lock whose tokens do not rise.
type stuckToken struct {
	lock.Locker
	lock.Hold
}

func (s stuckToken) Token() uint64 { return 1 }

func (s stuckToken) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	hold, err := s.Locker.Acquire(ctx, key)
	return stuckToken{Hold: hold}, err
}

func TestTheLogAndTheReportsSpeakOfThisTest(t *testing.T) {
	if *story != "" {
		open := memory.New()
		locktest.Run(t, nil, func(ctx context.Context, config lock.Config) (lock.Locker, error) {
			if *story == "error" {
				return nil, errors.New("no\n::error::a ##[error]")
			}
			locker, err := open(ctx, config)
			return stuckToken{Locker: locker}, err
		}, func(s *locktest.Scenario) {
			s.Nemesis, s.Duration, s.Warmup, s.Seed = nil, 300*time.Millisecond, 0, 7
			switch *story {
			case "allowed":
				s.Allow = []string{"fencing"}
			case "refused":
				s.Workers = []int{0}
			}
		})
		return
	}
	replay := `LOCKBENCH_SEED=7 go test lockbench/locktest (-race )?-count=1 .*-run .*\^` + t.Name() + `\$.* -args `
	foreign := regexp.MustCompile(`(?m)bench run|[ "]--(nemesis|workers|hold|duration)|^\s*::|##\[|hunter2`)
	for story, wants := range map[string][]string{
		"failed":  {"--- FAIL", "fencing failed", replay + "-story=failed"},
		"allowed": {"--- PASS", "fencing failed.*does not gate", `s.Nemesis = \[\]string{"all"}`, replay + "-story=allowed"},
		"refused": {"s.Workers is 0"},
		"error":   {"error::a"},
	} {
		dir := t.TempDir()
		log, _ := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", "-test.artifacts", "-test.outputdir="+dir,
			"-story="+story, "-password", "hunter2").CombinedOutput()
		for _, want := range wants {
			if !regexp.MustCompile(want).Match(log) || foreign.Match(log) {
				t.Errorf("%s: want %s and no %q in:\n%s", story, want, foreign.Find(log), log)
			}
		}
		kept := regexp.MustCompile(regexp.QuoteMeta(dir) + `.*`).Find(log)
		pages, _ := filepath.Glob(string(kept) + "/run*/report.html")
		if len(pages) == 0 && story != "refused" {
			t.Errorf("%s: no report was kept:\n%s", story, log)
		}
		for _, path := range pages {
			page, err := os.ReadFile(path)
			if err != nil || !regexp.MustCompile(replay).Match(page) || story != "error" && foreign.Match(page) {
				t.Errorf("%s: the report has %q, or lacks the command: %v", story, foreign.Find(page), err)
			}
		}
	}
}

func TestEveryFlagHasItsField(t *testing.T) {
	new(locktest.Scenario).Flags().VisitAll(func(flag *pflag.Flag) {
		onlyOfBench := strings.Contains("out json quiet", flag.Name)
		if got := results.InGo("--" + flag.Name); !onlyOfBench && !strings.HasPrefix(got, "s.") {
			t.Errorf("a test would be told of %s", got)
		}
	})
}
