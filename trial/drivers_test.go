package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"lockbench/driver"
	"lockbench/internal/clock"
	"lockbench/lock"
	"lockbench/lock/memory"
	"lockbench/rig"
)

// These variables make the test binary a driver, and name a file for it to lock.
const driverVariable, fileVariable = "TRIAL_TEST_DRIVER", "TRIAL_TEST_FILE"

func TestMain(m *testing.M) {
	switch name := os.Getenv(driverVariable); name {
	case "":
		m.Run()
	case "open":
		driver.Serve(openLock(0))
	case "memory":
		driver.Serve(memory.New())
	case "careful", "barging":
		driver.Serve(fileLock(os.Getenv(fileVariable), name == "careful"))
	case "hanging":
		if err := driver.ServeStreams(context.Background(), hangingLock(), &haltingReader{Reader: os.Stdin}, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

// inDrivers spreads the workers over test binaries that serve the locks with these names.
func inDrivers(t *testing.T, names ...string) rig.Subject {
	var commands []driver.Command
	file := t.TempDir() + "/lock"
	for _, name := range names {
		commands = append(commands, driver.Command{Path: os.Args[0], Env: []string{driverVariable + "=" + name, fileVariable + "=" + file}})
	}
	return rig.Subject{Name: "driver", Drivers: func(context.Context, string) ([]driver.Command, error) { return commands, nil }}
}

// openLock grants everybody, after that long.
func openLock(after time.Duration) lock.Factory {
	return altered(func(ctx context.Context, _ string, _ lock.Locker) (lock.Hold, error) {
		clock.Sleep(ctx, after)
		return idleHold{}, nil
	})
}

// fileLock is sound within its process. It shows its holds to other processes, but
// respects theirs only if it is careful.
func fileLock(path string, careful bool) lock.Factory {
	return altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		hold, err := sound.Acquire(ctx, key)
		if err != nil {
			return nil, err
		}
		file, err := os.Create(path + key)
		if err != nil {
			return nil, errors.Join(err, hold.Release(ctx))
		}
		release := func(ctx context.Context) error { return errors.Join(file.Close(), hold.Release(ctx)) }
		if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil && careful {
			return nil, errors.Join(lock.ErrBusy, release(ctx))
		}
		return lock.BareHold(release), nil
	})
}

const hangLength = 8 * time.Second

// hangingLock serves nobody for a while after its first hundred grants.
func hangingLock() lock.Factory {
	return altered(func(ctx context.Context, key string, sound lock.Locker) (lock.Hold, error) {
		hold, err := sound.Acquire(ctx, key)
		if err == nil && hold.Token() == 100 {
			clock.Sleep(ctx, hangLength)
		}
		return hold, err
	})
}

// haltingReader makes a driver answer a ping late, once a second.
type haltingReader struct {
	io.Reader
	halted time.Time
}

func (r *haltingReader) Read(p []byte) (int, error) {
	if time.Since(r.halted) > time.Second {
		r.halted = time.Now()
		time.Sleep(150 * time.Millisecond)
	}
	return r.Reader.Read(p)
}
