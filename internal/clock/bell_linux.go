package clock

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// bell is a kernel timer that nobody reads. As a non-blocking os.File it is known
// to the runtime's poller, whose sleep it ends.
var bell struct {
	once sync.Once
	fd   int
	file *os.File // keeps fd open
}

// ringIn ignores errors: without a bell, timers are only as late as usual.
func ringIn(d time.Duration) {
	bell.once.Do(func() {
		bell.fd, _ = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
		bell.file = os.NewFile(uintptr(bell.fd), "bell")
	})
	if d > 0 {
		_ = unix.TimerfdSettime(bell.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
	}
}
