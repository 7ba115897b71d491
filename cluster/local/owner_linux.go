package local

import (
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

var dumpable = sync.OnceValue(func() int {
	setting, _ := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0) // it cannot fail
	return setting
})

// asNodeUser looks into the nodes' entries in /proc. Root may not do that for
// another user's process without CAP_SYS_PTRACE, which containers lack.
func asNodeUser(look func()) {
	if os.Geteuid() == 0 {
		// These identities belong to the thread. If they cannot be taken, look finds nothing.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		// Each change of them also stops the whole process from being traced or dumped.
		defer func(was int) { _ = unix.Prctl(unix.PR_SET_DUMPABLE, uintptr(was), 0, 0, 0) }(dumpable())
		_, _ = unix.Setfsgid(nobody), unix.Setfsuid(nobody)
		defer func() { _, _ = unix.Setfsuid(0), unix.Setfsgid(os.Getegid()) }()
	}
	look()
}
