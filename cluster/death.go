package cluster

import (
	"fmt"
	"path/filepath"
	"strings"
)

// LogFile is where a runtime keeps a node's output.
func (o Options) LogFile(node Node) string { return filepath.Join(o.LogDir, node.Name+".log") }

// Death is the error for a node that ended unasked. It quotes the end of the
// node's output, which is where a server says why.
func Death(node Node, cause error, output []byte) error {
	const quoted = 15
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	lines = lines[max(0, len(lines)-quoted):]
	return fmt.Errorf("server %s ended unasked (%w); its log ends:\n  %s", node.Name, cause, strings.Join(lines, "\n  "))
}
