// Package wallclock steps the wall clock of one child process, and never the machine's.
//
// A program reads the time by calling the vDSO, a library that the kernel maps
// into every process. Set patches the child's private copy of it, so that
// clock_gettime, gettimeofday and time make the system call and add an offset.
// That reaches every language alike, and needs only the right to debug the child.
//
// The kernel knows nothing of the offset. A program that makes the system call
// itself reads the true time, and a wall-clock deadline that it hands to the
// kernel, as sem_timedwait does, falls due by the true time. A fork inherits the
// offset, and an exec ends it.
package wallclock

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"lockbench/internal/child"
)

// The patch counts nanoseconds since 1970 in 64 bits, which last until 2262.
const firstYear, lastYear = 1971, 2200

// Set makes the wall clock of a process differ from the true time by the offset,
// whatever it was before. Zero removes the patch. Monotonic clocks do not move.
//
// The process must be stopped, every thread of it, until Set returns: send it
// SIGSTOP and call child.AwaitStop. Calls for one process must not overlap. A nil
// error means that the patch was read back.
func Set(pid int, offset time.Duration) error {
	if err := set(pid, offset); err != nil {
		return fmt.Errorf("step the clock of process %d by %s: %w", pid, offset, err)
	}
	return nil
}

func set(pid int, offset time.Duration) error {
	if year := time.Now().Add(offset).Year(); year < firstYear || year > lastYear {
		return fmt.Errorf("the year would be %d, and must be from %d to %d", year, firstYear, lastYear)
	}
	target, patch, err := attach(pid)
	if err != nil {
		return err
	}
	defer target.close()
	if stopped, err := child.Stopped(pid); err != nil || !stopped {
		return errors.Join(errors.New("it has not stopped"), err)
	}
	image, err := patch.apply(target.image, offset, target.threadPositions)
	if err != nil || bytes.Equal(image, target.image) {
		return err
	}
	// The new code comes first, so that a write that fails leaves no jump to nowhere.
	if err := target.write(patch.start, image[patch.start:]); err != nil {
		return err
	}
	if err := target.write(0, image[:patch.start]); err != nil {
		return err
	}
	if err := target.read(); err != nil {
		return err
	}
	if !bytes.Equal(target.image, image) {
		return errors.New("its vDSO did not keep the patch")
	}
	return nil
}

// Check says why Set could not work on the process, which may be running and is
// left as it is. On a platform other than linux/amd64 the error wraps
// errors.ErrUnsupported, as does that of Set.
func Check(pid int) error {
	target, _, err := attach(pid)
	if err != nil {
		return err
	}
	defer target.close()
	// Only a write shows whether the kernel allows one. No patch touches this byte.
	return target.write(0, target.image[:1])
}

// attach opens the vDSO of a process that the patch fits. The caller closes it.
func attach(pid int) (*vdso, *patch, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return nil, nil, fmt.Errorf("%w: a clock can be stepped only on linux/amd64, and this is %s/%s",
			errors.ErrUnsupported, runtime.GOOS, runtime.GOARCH)
	}
	// Each of our threads has a number of its own that leads to our memory.
	if _, err := os.Stat(fmt.Sprintf("/proc/self/task/%d", pid)); err == nil {
		return nil, nil, errors.New("it is the harness's own process, whose clock times the history")
	}
	patch, err := kernelPatch()
	if err != nil {
		return nil, nil, err
	}
	target, err := openVDSO(pid, os.O_RDWR)
	if err != nil {
		return nil, nil, err
	}
	if err := patch.fits(target.image); err != nil {
		target.close()
		return nil, nil, err
	}
	return target, patch, nil
}
