// Package stacks tells where the goroutines of one client of a lock wait. They are
// known by a pprof label, which each passes on to those that it starts, and which
// costs nothing until a profile is taken.
package stacks

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"runtime/pprof"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/google/pprof/profile"
	"golang.org/x/sync/singleflight"
)

// Stack is where a goroutine waits.
type Stack struct {
	// Call says that it is in a call of the lock, and not working in the background.
	Call bool `json:"call,omitempty"`
	// Frames are those of the lock and its libraries, the innermost first.
	Frames []string `json:"frames"`
}

// Tracer is a client that lives in another process, which may be able to tell its stacks.
type Tracer interface {
	Stacks(context.Context) ([]Stack, error)
}

// Label marks the goroutines of one client.
type Label uint64

const labelKey = "lockbench.client"

var labels atomic.Uint64

// NewLabel returns one that no other client in this process has.
func NewLabel() Label { return Label(labels.Add(1)) }

func (l Label) String() string { return strconv.FormatUint(uint64(l), 10) }

// Mark labels the calling goroutine for good, and all that it starts from now on.
func (l Label) Mark() {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(labelKey, l.String())))
}

// taking lets all who ask at once share a profile, whose cost grows with the whole process.
var taking singleflight.Group

// Stacks has one for each place where marked goroutines are within the lock.
func (l Label) Stacks() (stacks []Stack, err error) {
	taken, err, _ := taking.Do("", func() (any, error) {
		var encoded bytes.Buffer
		if err := pprof.Lookup("goroutine").WriteTo(&encoded, 0); err != nil {
			return nil, err
		}
		return profile.Parse(&encoded)
	})
	if err != nil {
		return nil, fmt.Errorf("take a profile of the goroutines: %w", err)
	}
	for _, sample := range taken.(*profile.Profile).Sample {
		if slices.Contains(sample.Label[labelKey], l.String()) {
			if stack := stackOf(sample); len(stack.Frames) > 0 {
				stacks = append(stacks, stack)
			}
		}
	}
	return stacks, nil
}

func stackOf(sample *profile.Sample) (stack Stack) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			switch function := typeArguments.ReplaceAllString(line.Function.Name, ""); {
			case inHarness(function):
				stack.Call = len(stack.Frames) > 0
			case !inStandardLibrary(function):
				stack.Frames = append(stack.Frames,
					fmt.Sprintf("%s %s:%d", shortName(function), path.Base(line.Function.Filename), line.Line))
			}
		}
	}
	return stack
}
