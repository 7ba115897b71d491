package local

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lockbench/internal/child"
	"lockbench/internal/scratch"
)

const cleanupScript = `kill -s KILL $note; ` + scratch.Removal

// cleanup removes the servers and their folder if the harness is killed. Only
// Linux would kill the servers, and not even Linux their stopped children.
type cleanup struct {
	shell *child.Cleanup

	mu   sync.Mutex
	pids map[*process][]int
}

func startCleanup(dir string) (*cleanup, error) {
	shell, err := child.StartCleanup(cleanupScript, dir)
	return &cleanup{shell: shell, pids: map[*process][]int{}}, err
}

// track replaces the processes to kill for one node. A pid must not stay listed
// once its process could end unseen, for it may then become a stranger's.
func (c *cleanup) track(node *process, pids ...int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pids[node] = pids
	var words []string
	for _, pid := range slices.Concat(slices.Collect(maps.Values(c.pids))...) {
		words = append(words, strconv.Itoa(pid))
	}
	c.shell.Note(strings.Join(words, " "))
}

func (c *cleanup) cancel() {
	if c != nil {
		c.shell.Cancel()
	}
}
