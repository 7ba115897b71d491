//go:build linux && amd64

package wallclock

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lockbench/internal/child"
)

const entry = 0x100

// otherKernel is the patch for a vDSO whose clock_gettime, at entry, opens in that way. All its other code traps.
func otherKernel(opening string) *patch {
	p := &patch{original: bytes.Repeat([]byte{0xcc}, 4096), code: slices.Clone(replacements)}
	copy(p.original[entry:], opening)
	p.redirect(entry, clockGettimeAt)
	p.start = len(p.original) - len(p.code)
	return p
}

// callImage runs clock_gettime(CLOCK_REALTIME) in an image, and prints the seconds.
const callImage = `
import ctypes, mmap, sys
image = sys.stdin.buffer.read()
code = mmap.mmap(-1, len(image), prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write(image)
entry = ctypes.addressof(ctypes.c_char.from_buffer(code)) + int(sys.argv[1])
timespec = (ctypes.c_long * 2)()
assert ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_void_p)(entry)(0, timespec) == 0
print(timespec[0])
`

func TestOpeningsOfOtherKernels(t *testing.T) {
	const (
		endbr64 = "\xf3\x0f\x1e\xfa"
		// push rbp; mov rbp, rsp; push r15; push rbx; sub rsp, 40; cmp edi, 15: at 0, 1, 4, 6, 7 and 11.
		frame     = "\x55\x48\x89\xe5\x41\x57\x53\x48\x83\xec\x28\x83\xff\x0f"
		longJa    = "\x0f\x87\x00\x01\x00\x00"
		shortJa   = "\x77\x40"
		shortJump = "\xeb\x03\x90\x90\x90" // over three bytes of another function
	)
	for name, test := range map[string]struct {
		opening string
		// threads and jumpAt count from the function's entry. No jump can be placed if jumpAt is -1.
		threads []int
		jumpAt  int
	}{
		"only a jump":                       {"\xe9\x00\x01\x00\x00", []int{0}, 0},
		"only a mark and a jump":            {endbr64 + "\xe9\x00\x01\x00\x00", []int{4}, 4},
		"only a short jump":                 {shortJump + frame + shortJa, []int{0, 5}, 5},
		"a long instruction, threads on it": {frame + longJa, []int{0, 1, 4, 6, 7, 11, 14, 20}, 14},
		"no long instruction":               {frame + shortJa, []int{-4096, 0, 6}, 0},
		"a thread after the first push":     {frame + shortJa, []int{1}, 1},
		"threads all over the frame":        {endbr64 + frame + shortJa, []int{5, 8, 10, 11, 15}, 15},
		"threads everywhere":                {frame + shortJa, []int{1, 4, 6, 7, 11, 14, 16}, -1},
	} {
		t.Run(name, func(t *testing.T) {
			p := otherKernel(test.opening)
			threads := func() (positions []int, _ error) {
				for _, at := range test.threads {
					positions = append(positions, entry+at)
				}
				return positions, nil
			}
			image, err := p.apply(p.original, time.Minute, threads)
			if test.jumpAt < 0 {
				if err == nil {
					t.Error("a jump was placed under a thread")
				}
				return
			}
			must(t, err)
			// A second step keeps the jump where it is, wherever the threads are by then.
			test.threads = nil
			image, err = p.apply(image, time.Hour, threads)
			must(t, errors.Join(err, p.fits(image)))
			from, to := entry+test.jumpAt, entry+test.jumpAt+jumpSize
			if !bytes.Equal(image[:p.start], slices.Concat(p.original[:from], image[from:to], p.original[to:p.start])) {
				t.Fatalf("%x became %x", test.opening, image[entry:][:len(test.opening)+jumpSize])
			}
			healed, err := p.apply(image, 0, threads)
			if err != nil || !bytes.Equal(healed[:p.start], p.original[:p.start]) {
				t.Errorf("an offset of 0 did not bring the kernel's code back (%v)", err)
			}
			expectAnHourAhead(t, image)
		})
	}
}

func expectAnHourAhead(t *testing.T, image []byte) {
	t.Helper()
	if testing.Short() {
		return // which needs no Python
	}
	cmd := exec.CommandContext(t.Context(), "/usr/bin/python3", "-I", "-c", callImage, fmt.Sprint(entry))
	cmd.Stdin = bytes.NewReader(image)
	earliest := time.Now().Add(time.Hour).Unix()
	output, err := cmd.CombinedOutput()
	told, _ := strconv.ParseInt(strings.TrimSpace(string(output)), 10, 64)
	if err != nil || told < earliest || told > time.Now().Add(time.Hour).Unix() {
		t.Errorf("the patched function gave %q (%v), want %d", output, err, earliest)
	}
}

func TestRefusesAVDSOThatSomethingElseChanged(t *testing.T) {
	p, err := kernelPatch()
	must(t, err)
	image := slices.Clone(p.original)
	image[p.functions[0][0].at] = 0xcc // a breakpoint
	if p.fits(image) == nil || p.fits(p.original[:len(image)/2]) == nil {
		t.Error("a foreign vDSO was accepted")
	}
}

func TestThreadPositionsAreRead(t *testing.T) {
	cmd := child.Command("sleep", "600")
	must(t, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	must(t, errors.Join(cmd.Process.Signal(syscall.SIGSTOP), child.AwaitStop(t.Context(), cmd.Process.Pid)))
	v, err := openVDSO(cmd.Process.Pid, os.O_RDONLY)
	must(t, err)
	defer v.close()
	positions, err := v.threadPositions()
	must(t, err)
	maps, err := os.ReadFile(v.dir + "/maps")
	must(t, err)
	for line := range strings.Lines(string(maps)) {
		var from, to uint64
		var mode string
		_, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &mode)
		must(t, err)
		if at := uint64(v.address) + uint64(positions[0]); from <= at && at < to && mode == "r-xp" {
			return
		}
	}
	t.Errorf("position %#x, from %#x, is in no code of\n%s", positions, v.address, maps)
}

// must stands in for recipetest's, which leads back here through the runtimes.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
