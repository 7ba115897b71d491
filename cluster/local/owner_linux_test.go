package local

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestLookingAtNodesLeavesTheProcessTraceable(t *testing.T) {
	asNodeUser(func() {})
	if got, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); got != 1 {
		t.Errorf("dumpable is %d (%v)", got, err)
	}
}
