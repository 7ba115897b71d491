package locktest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"lockbench/driver"
	"lockbench/internal/recipetest"
	"lockbench/lock"
)

func TestACopyServesItsOwnLockAndLeavesNoFolder(t *testing.T) {
	dir := t.TempDir()
	factories := map[string]lock.Factory{
		"first":  func(context.Context, lock.Config) (lock.Locker, error) { return nil, errors.New("first " + dir) },
		"second": func(context.Context, lock.Config) (lock.Locker, error) { return nil, errors.New("second " + dir) },
	}
	order := []string{"first", "second"}
	if os.Getenv(serveVariable) != "" {
		slices.Reverse(order)
	}
	for _, name := range order {
		c := newCall(t, factories[name])
		if c.serveIfChild(factories[name]) {
			continue
		}
		commands, err := c.drivers(t.Context(), dir)
		recipetest.Must(t, err)
		process, err := driver.Start(t.Context(), commands[0], driver.Options{})
		recipetest.Must(t, err)
		if _, err := process.Open(t.Context(), lock.Config{}); err == nil || !strings.HasPrefix(err.Error(), name+" "+dir+"/") {
			t.Errorf("the copy says %v, want the %s lock and a folder in %s", err, name, dir)
		}
		recipetest.Must(t, process.Close())
	}
}

func TestACopyInheritsWhatMayChooseTheLock(t *testing.T) {
	for args, want := range map[string]string{
		"-test.run=A -test.v=true -mode=fast":         "-mode=fast",
		"-test.v -test.run A -mode fast":              "-mode fast",
		"--test.timeout 1m -test.paniconexit0 -fast":  "-fast",
		"-test.short=true -test.cpuprofile=cpu.pprof": "-test.short=true",
	} {
		if got := strings.Join(inherited(strings.Fields(args)), " "); got != want {
			t.Errorf("of %q it inherits %q, want %q", args, got, want)
		}
	}
}
