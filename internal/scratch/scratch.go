// Package scratch marks what a run creates with its owner, so that a later run
// can remove what a killed one left behind.
package scratch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

const prefix = "lockbench-"

// Removal is a shell's command to remove the folder $1. It tries again, as a process
// that is dying may still write there.
const Removal = `for try in 1 2 3; do rm -rf "$1" && break; sleep 1; done`

// Owner names this process. It includes the host, because several hosts can
// share one container engine or folder.
func Owner() string { return fmt.Sprintf("%08x.%d", host(), os.Getpid()) }

// Abandoned says whether the owner was a process on this host that has ended.
func Abandoned(owner string) bool {
	var (
		ownerHost uint32
		pid       int
	)
	if _, err := fmt.Sscanf(owner, "%08x.%d", &ownerHost, &pid); err != nil || ownerHost != host() || pid <= 0 {
		return false
	}
	return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// host names the space in which a process ID has its meaning. A container on the
// host's network has the host's name, but does not see its processes.
func host() uint32 {
	name, _ := os.Hostname()                         // hosts without a name count as one
	namespace, _ := os.Readlink("/proc/self/ns/pid") // only Linux has them
	return crc32.ChecksumIEEE([]byte(name + namespace))
}

// Dir makes a temporary folder, which the caller removes. It first removes the
// folders of runs that were killed, and any server still running in them.
func Dir() (string, error) {
	temp, err := filepath.Abs(os.TempDir()) // its users run in other folders
	if err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(temp) // it need not be readable
	for _, entry := range entries {
		dir := filepath.Join(temp, entry.Name())
		if owner, marked := strings.CutPrefix(entry.Name(), prefix); marked && Abandoned(owner) && ours(dir) {
			killWithin(dir)
			_ = os.RemoveAll(dir) // another run may be at it too
		}
	}
	return os.MkdirTemp(temp, prefix+Owner()+"-")
}

// ours refuses links and other users' folders, which anyone can plant in /tmp.
func ours(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// killWithin spares processes with a terminal: those are people looking around.
func killWithin(dir string) {
	dir, _ = filepath.EvalSymlinks(dir)
	if dir == "" {
		return
	}
	processes, _ := process.Processes()
	for _, p := range processes {
		if cwd, _ := p.Cwd(); strings.HasPrefix(cwd, dir+string(filepath.Separator)) {
			if terminal, _ := p.Terminal(); terminal == "" {
				_ = p.Kill() // it may have ended by now
			}
		}
	}
}
