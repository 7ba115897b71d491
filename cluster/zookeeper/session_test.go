package zookeeper

import (
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestEveryFormOfAHangUpNamesTheLimit(t *testing.T) {
	for cause, want := range map[error]bool{io.EOF: true, syscall.ECONNRESET: true, syscall.EPIPE: true, syscall.ECONNREFUSED: false} {
		err := noSession("zk1:2181", &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", cause)})
		if strings.Contains(err.Error(), "maxClientCnxns") != want {
			t.Error(err)
		}
	}
}
