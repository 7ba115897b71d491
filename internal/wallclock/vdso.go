package wallclock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// vdso is the vDSO of one process, reached through /proc.
type vdso struct {
	dir     string
	memory  *os.File
	address int64
	// image is what read last saw.
	image []byte
}

func openVDSO(pid, flag int) (*vdso, error) {
	v := &vdso{dir: "/proc/" + strconv.Itoa(pid)}
	var err error
	v.memory, err = os.OpenFile(v.dir+"/mem", flag, 0)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("this user may not debug the process, which runs as another user, "+
			"or is shielded by kernel.yama.ptrace_scope or the like: %w", err)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no such process: %w", err)
	case err != nil:
		return nil, err
	}
	if err = v.locate(); err == nil {
		err = v.read()
	}
	if err != nil {
		v.close()
		return nil, err
	}
	return v, nil
}

func (v *vdso) close() { _ = v.memory.Close() } // writes are not buffered

func (v *vdso) locate() error {
	maps, err := os.ReadFile(v.dir + "/maps")
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(maps)) {
		// A file's name would start with a slash.
		if !strings.HasSuffix(line, " [vdso]\n") || strings.Contains(line, "/") {
			continue
		}
		var end int64
		if _, err := fmt.Sscanf(line, "%x-%x", &v.address, &end); err != nil {
			return fmt.Errorf("read %s/maps: %w", v.dir, err)
		}
		v.image = make([]byte, end-v.address)
		return nil
	}
	return errors.New("the process has no vDSO, so it asks the kernel itself for the time")
}

func (v *vdso) read() error {
	if _, err := v.memory.ReadAt(v.image, v.address); err != nil {
		return fmt.Errorf("read the vDSO: %w", err)
	}
	return nil
}

// write makes the kernel give the process a copy of its own of each page, as for a debugger's breakpoint.
func (v *vdso) write(at int, code []byte) error {
	if _, err := v.memory.WriteAt(code, v.address+int64(at)); err != nil {
		return fmt.Errorf("the kernel refuses to change the process's code (see proc_mem.force_override): %w", err)
	}
	return nil
}

// threadPositions are where the threads of a stopped process will go on, counted from the start of the vDSO.
func (v *vdso) threadPositions() ([]int, error) {
	threads, err := os.ReadDir(v.dir + "/task")
	if err != nil {
		return nil, err
	}
	var positions []int
	for _, thread := range threads {
		registers, err := os.ReadFile(v.dir + "/task/" + thread.Name() + "/syscall")
		if errors.Is(err, fs.ErrNotExist) {
			continue // a thread that was ending does not stop
		}
		if err != nil {
			return nil, err
		}
		line := strings.TrimSpace(string(registers))
		counter, err := strconv.ParseUint(line[strings.LastIndexByte(line, ' ')+1:], 0, 64)
		if err != nil {
			return nil, fmt.Errorf("find where thread %s has stopped: %w", thread.Name(), err)
		}
		positions = append(positions, int(int64(counter)-v.address))
	}
	return positions, nil
}
