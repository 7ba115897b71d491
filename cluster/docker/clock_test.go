package docker

import (
	"os/exec"
	"strings"
	"testing"
)

// The pid that an engine in a virtual machine names is here nobody's, or anybody's.
func TestAProcessOutsideTheContainerIsOutOfReach(t *testing.T) {
	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stranger.Wait() })
	for _, pid := range []int{stranger.Process.Pid, 0, 1 << 30} {
		err := checkReach(pid, strings.Repeat("c0", 32))
		if err == nil || !strings.Contains(err.Error(), "cannot be seen") {
			t.Errorf("process %d: got %v", pid, err)
		}
	}
}
