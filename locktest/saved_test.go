package locktest_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/lock/memory"
	recipes "lockbench/lock/redis"
	"lockbench/locktest"
)

var (
	tried  = flag.String("lock", "", "the lock that TestUser tries")
	faults = flag.String("faults", "cancel", "the faults that it lists")
)

// TestUser is a user's test. The others run it in a copy of the binary, in a folder of their own.
func TestUser(t *testing.T) {
	edit := func(s *locktest.Scenario) {
		s.Nemesis, s.Warmup, s.Duration = strings.Split(*faults, ","), 0, time.Second
	}
	sound := memory.New()
	stuck := func(ctx context.Context, config lock.Config) (lock.Locker, error) {
		locker, err := sound(ctx, config)
		return stuckToken{Locker: locker}, err
	}
	switch *tried {
	case "":
		t.Skip("other tests run it")
	case "sound":
		locktest.Run(t, nil, sound, edit)
	case "brief":
		locktest.Run(t, nil, sound, edit, func(s *locktest.Scenario) { s.Duration = 10 * time.Millisecond })
	case "fair": // no single script shows that
		locktest.Run(t, nil, sound, edit, func(s *locktest.Scenario) { s.Require, s.Duration = []string{"fairness"}, 3*time.Second })
	case "stuck":
		locktest.Run(t, nil, stuck, edit, func(s *locktest.Scenario) { s.Duration = 0 })
	case "wrapped":
		locktest.Run(struct{ testing.TB }{t}, nil, stuck, edit, func(s *locktest.Scenario) { s.Duration = 0 })
	case "redis":
		fmt.Println("what a test prints does not disturb the protocol")
		locktest.Run(t, redis.Service{Durable: true}, recipes.NewFenced, edit)
		locktest.Run(t, redis.Service{Durable: true}, recipes.NewSpin, edit)
	case "expiring":
		locktest.Run(t, redis.Service{Durable: true}, recipes.NewSpin, edit)
	}
}

// project is the folder of a user's package.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T, files map[string]string) project {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	p := project{t, t.TempDir()}
	for name, text := range files {
		path := filepath.Join(p.dir, name)
		recipetest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		recipetest.Must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return p
}

// test expects each pattern in the log, or not if it begins with !.
func (p project) test(args string, patterns ...string) string {
	p.Helper()
	self, err := os.Executable()
	recipetest.Must(p.T, err)
	cmd := exec.Command(self, append([]string{"-test.v", "-test.run=^TestUser$"}, strings.Fields(args)...)...)
	cmd.Dir = p.dir
	log, _ := cmd.CombinedOutput()
	for _, pattern := range append(patterns, "!bench (run|verify|replay)|--accept|DATA RACE") {
		if bare, unwanted := strings.CutPrefix(pattern, "!"); regexp.MustCompile(bare).Match(log) == unwanted {
			p.Errorf("with %s, want %s in:\n%s", args, pattern, log)
		}
	}
	return string(log)
}

const folder = "testdata/lockbench/TestUser"

func TestAFailingScriptIsSavedAndThenPlayedFirst(t *testing.T) {
	p := newProject(t, nil)
	explained := []string{`steps:\s+- \w+ acquire`, "✗ fencing", "Likely cause: ", "Usual fix: "}
	log := p.test("-lock=stuck", append(explained, "FAIL: TestUser/search", "LOCKBENCH_SEED=", "!TestUser/trial")...)
	saved := regexp.MustCompile("saved as " + folder + `/(\w+)\.yaml`).FindStringSubmatch(log)
	if saved == nil {
		t.Fatalf("nothing was saved:\n%s", log)
	}
	name, only := "TestUser/"+saved[1], "^TestUser$/^"+saved[1]+"$"
	command := "go test lockbench/locktest .* -run '" + regexp.QuoteMeta(only) + "' -args -lock=stuck"
	if !regexp.MustCompile(command).MatchString(log) {
		t.Errorf("want %s in:\n%s", command, log)
	}

	p.test("-lock=stuck", append(explained, command, "FAIL: "+name, "!TestUser/(search|trial)")...)
	if files, _ := os.ReadDir(filepath.Join(p.dir, folder)); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
	p.test("-lock=sound -test.run="+only, "PASS: "+name, "!TestUser/(search|trial)")
}

func TestAFindingThatCannotBeSavedIsToldAllTheSame(t *testing.T) {
	newProject(t, map[string]string{"testdata": "a file is in the way"}).
		test("-lock=wrapped", "FAIL: TestUser ", "Likely cause", "could not be saved: mkdir testdata", "!TestUser/search")
}

func TestASearchThatIsCutShortLeavesThePassToTheTrial(t *testing.T) {
	newProject(t, map[string]string{
		folder + "/unlisted.yaml":     "steps: [a acquire, a hold 2]",
		folder + "/notes.txt":         "no script",
		folder + "/subtest/more.yaml": "not this test's",
	}).test("-lock=brief", "SKIP: TestUser/unlisted", "long-hold, which s.Nemesis leaves out",
		"SKIP: TestUser/search", "the search is incomplete", "PASS: TestUser/trial", "!FAIL")
}

func TestRequiredFairnessIsJudgedByTheTrial(t *testing.T) {
	newProject(t, nil).test("-lock=fair", "PASS: TestUser/trial", "!FAIL")
}

func TestSavedScriptsArePlayedAsTheySay(t *testing.T) {
	const steps = "steps: [a acquire, b acquire, a release]\r\n"
	newProject(t, map[string]string{
		folder + "/usual.yaml":  steps,
		folder + "/race it.YML": "\ufeff# Plays: 31\r\n" + steps,
		folder + "/never.yaml":  "# plays: 0\n" + steps,
		folder + "/bad.yaml":    "steps: [a acquir]",
	}).test("-lock=sound", "in 20 plays", "in 31 plays", "PASS: TestUser/race_it", "never.yaml: .* from 1 to",
		"bad.yaml: line 1", "!TestUser/search")
}

// The two calls share a test, so each copy of the binary has to find its own.
func TestFreezesReachTheRightLock(t *testing.T) {
	testbed.Require(t, redis.Service{Durable: true}, testbed.Local)
	const freeze = "# plays: 1\nsteps: [a acquire, b acquire, a freeze, wait 1.2, a thaw]"
	newProject(t, map[string]string{folder + "/freeze.yaml": freeze, folder + "@2/freeze.yaml": freeze}).
		test("-lock=redis -faults=pause-client -test.run=^TestUser$/freeze", "PASS: TestUser/freeze ", "FAIL: TestUser/freeze@2", "fencing failed")
}

func TestNoHoldIsLongUnlessThatIsListed(t *testing.T) {
	testbed.Require(t, redis.Service{Durable: true}, testbed.Local)
	p := newProject(t, map[string]string{folder + "/wait.yaml": "# plays: 1\nsteps: [a acquire, b acquire, wait 1.1]"})
	p.test("-lock=expiring -faults=kill-client -test.run=^TestUser$/wait", "PASS: TestUser/wait")
	p.test("-lock=expiring -faults=long-hold -test.run=^TestUser$/wait", "FAIL: TestUser/wait", "outlasted its lease")
}
