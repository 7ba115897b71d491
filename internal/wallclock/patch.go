package wallclock

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"
)

// patch is how to change one kernel's vDSO: new code at its end, and a jump to that in each function.
type patch struct {
	original []byte
	// code goes at start, past all that is loaded, where there is only padding and the table of sections.
	code  []byte
	start int
	// functions has, for each, the sites that its jump may take, best first.
	functions [][]site
}

// site is a place in a function's prologue for the jump.
type site struct {
	at int
	// landing, in the patch's code, takes back the prologue so far, and goes on to the replacement.
	landing int
	// whole means that the jump lies within one instruction, so that no thread can be stopped inside it.
	whole bool
}

// kernelPatch is worked out from our own vDSO, which is that of every 64-bit process, and is never patched.
var kernelPatch = sync.OnceValues(func() (*patch, error) {
	own, err := openVDSO(os.Getpid(), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer own.close()
	p, err := planPatch(own.image)
	if err != nil {
		return nil, fmt.Errorf("this kernel's vDSO cannot be patched: %w", err)
	}
	return p, nil
})

func planPatch(image []byte) (*patch, error) {
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return nil, err
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	loaded := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD })
	if loaded < 0 {
		return nil, errors.New("it has no code")
	}
	segment := file.Progs[loaded]
	p := &patch{original: image, code: slices.Clone(replacements)}
	for _, function := range []struct {
		name        string
		replacement int
	}{{"__vdso_clock_gettime", clockGettimeAt}, {"__vdso_gettimeofday", gettimeofdayAt}, {"__vdso_time", timeAt}} {
		i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == function.name })
		if i < 0 {
			return nil, fmt.Errorf("it lacks %s", function.name)
		}
		p.redirect(int(symbols[i].Value-segment.Vaddr+segment.Off), function.replacement)
	}
	p.start = len(image) - len(p.code)
	if p.start < int(segment.Off+segment.Memsz) {
		return nil, errors.New("it has no room for more code")
	}
	return p, nil
}

// redirect finds the sites of the function at entry, and adds their landings to the code.
//
// A thread that is stopped between two instructions that the jump covers would go on in the middle of the jump. So
// the best site is the first instruction that holds a whole one. If the prologue leads to none, any step of it may do.
func (p *patch) redirect(entry, replacement int) {
	var sites []site
	at, landing := body(p.original, entry), replacement
	for !holdsJump(p.original[at:]) {
		sites = append(sites, site{at: at, landing: landing})
		size, undo := prologueStep(p.original[at:])
		if size == 0 {
			p.functions = append(p.functions, sites)
			return
		}
		if undo != nil {
			next := len(p.code)
			p.code = slices.Concat(p.code, undo, jump(next+len(undo), landing))
			landing = next
		}
		at += size
	}
	p.functions = append(p.functions, []site{{at: at, landing: landing, whole: true}})
}

func (p *patch) jumpFrom(s site) []byte { return jump(s.at, p.start+s.landing) }

// taken is the site among these that has its jump in the image, or -1.
func (p *patch) taken(image []byte, sites []site) int {
	return slices.IndexFunc(sites, func(s site) bool { return bytes.HasPrefix(image[s.at:], p.jumpFrom(s)) })
}

// fits refuses an image other than the kernel's, with or without the patch.
func (p *patch) fits(image []byte) error {
	if elf.Class(image[elf.EI_CLASS]) == elf.ELFCLASS32 {
		return errors.New("it is a 32-bit process, and only the clock of a 64-bit one can be stepped")
	}
	if len(image) != len(p.original) || !bytes.Equal(p.withoutJumps(image)[:p.start], p.original[:p.start]) {
		return errors.New("something else, such as a debugger, has changed the process's vDSO")
	}
	return nil
}

func (p *patch) withoutJumps(image []byte) []byte {
	image = slices.Clone(image)
	for _, sites := range p.functions {
		if i := p.taken(image, sites); i >= 0 {
			copy(image[sites[i].at:], p.original[sites[i].at:][:jumpSize])
		}
	}
	return image
}

// apply returns the image with that offset. It asks where the threads are only if a site depends on that.
func (p *patch) apply(image []byte, offset time.Duration, threads func() ([]int, error)) ([]byte, error) {
	if offset == 0 && bytes.Equal(image, p.original) {
		return image, nil
	}
	image = slices.Clone(image)
	copy(image[p.start:], p.code)
	binary.LittleEndian.PutUint64(image[p.start+offsetAt:], uint64(offset))
	if offset == 0 {
		return p.withoutJumps(image), nil // the code stays, since a thread may be in it
	}
	threads = sync.OnceValues(threads)
	for _, sites := range p.functions {
		if p.taken(image, sites) >= 0 {
			continue
		}
		s, err := freeSite(sites, threads)
		if err != nil {
			return nil, err
		}
		copy(image[s.at:], p.jumpFrom(s))
	}
	return image, nil
}

func freeSite(sites []site, threads func() ([]int, error)) (site, error) {
	if sites[0].whole {
		return sites[0], nil
	}
	positions, err := threads()
	if err != nil {
		return site{}, err
	}
	for _, s := range sites {
		if !slices.ContainsFunc(positions, func(at int) bool { return s.at < at && at < s.at+jumpSize }) {
			return s, nil
		}
	}
	return site{}, errors.New("its threads have stopped in the very instructions that the patch replaces")
}
