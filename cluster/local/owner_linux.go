package local

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// asNodeUser looks into the nodes' entries in /proc. Root may not do that for
// another user's process without CAP_SYS_PTRACE, which containers lack.
func asNodeUser(look func()) {
	if os.Geteuid() == 0 {
		// These identities belong to the thread. If they cannot be taken, look finds nothing.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		_, _ = unix.Setfsgid(nobody), unix.Setfsuid(nobody)
		defer func() { _, _ = unix.Setfsuid(0), unix.Setfsgid(os.Getegid()) }()
	}
	look()
}
