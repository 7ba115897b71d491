package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// LogFile is where a runtime keeps a node's output.
func (o Options) LogFile(node Node) string { return filepath.Join(o.LogDir, node.Name+".log") }

// Death is the error for a node that ended unasked. It quotes the end of the
// node's output, which is where a server says why.
func Death(node Node, cause error, output []byte) error {
	return fmt.Errorf("server %s ended unasked (%w); its log %s", node.Name, cause, logEnd(output))
}

// logEnds quotes every node's log.
func (o Options) logEnds(topology Topology) string {
	var ends strings.Builder
	for _, node := range topology.Nodes {
		if output, err := os.ReadFile(o.LogFile(node)); err == nil {
			fmt.Fprintf(&ends, "\nthe log of %s %s", node.Name, logEnd(output))
		}
	}
	return ends.String()
}

func logEnd(output []byte) string {
	const quoted = 15
	text := strings.TrimSpace(string(output))
	if text == "" {
		return "is empty"
	}
	lines := strings.Split(text, "\n")
	return "ends:\n  " + strings.Join(lines[max(0, len(lines)-quoted):], "\n  ")
}
