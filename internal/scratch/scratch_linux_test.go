package scratch

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// ownerVariable has a copy of the test binary say whether that owner is
// abandoned, and name itself.
const ownerVariable = "SCRATCH_TEST_OWNER"

func TestMain(m *testing.M) {
	if owner := os.Getenv(ownerVariable); owner != "" {
		fmt.Print(Abandoned(owner), " ", Owner())
		return
	}
	m.Run()
}

func anotherRun() *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), ownerVariable+"="+Owner())
	return cmd
}

func TestOnlyAnOwnerThatHasEndedIsAbandoned(t *testing.T) {
	output, err := anotherRun().Output()
	abandoned, ended, _ := strings.Cut(string(output), " ")
	if err != nil || abandoned != "false" {
		t.Fatalf("of a live owner, another run says %q (%v)", output, err)
	}
	if !Abandoned(ended) {
		t.Errorf("%s has ended, and is not abandoned", ended)
	}
}

func TestARunInAContainerSparesThoseThatItCannotSee(t *testing.T) {
	var output strings.Builder
	cmd := anotherRun()
	cmd.Stdout, cmd.SysProcAttr = &output, &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID}
	if err := cmd.Start(); err != nil {
		t.Skip("this system gives no namespaces:", err)
	}
	if err := cmd.Wait(); err != nil || !strings.HasPrefix(output.String(), "false ") {
		t.Errorf("of a live owner, a run in another namespace says %q (%v)", &output, err)
	}
}
