package bundled

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"lockbench/driver"
)

const pythonVariable = "LOCKBENCH_PYTHON"

// python is a script, the module that it drives, and Debian's package of that.
type python struct{ script, module, debian string }

func (p python) check(ctx context.Context) error {
	_, err := p.interpreter(ctx)
	return err
}

func (p python) command(ctx context.Context, dir string) (driver.Command, error) {
	interpreter, err := p.interpreter(ctx)
	if err != nil {
		return driver.Command{}, err
	}
	dir, err = unpack("python", dir)
	return driver.Command{Path: interpreter, Args: []string{filepath.Join(dir, p.script)}}, err
}

// interpreter is the user's choice, or else the first of Debian's and PATH's
// that has the module.
func (p python) interpreter(ctx context.Context) (string, error) {
	candidates := []string{"/usr/bin/python3", "python3"}
	if chosen := os.Getenv(pythonVariable); chosen != "" {
		candidates = []string{chosen}
	}
	// As in the driver, a folder in the working directory is not the module.
	const probe = "import sys, importlib.util as u; del sys.path[0]; sys.exit(sys.version_info < (3, 9) or not u.find_spec(sys.argv[1]))"
	for _, candidate := range candidates {
		if exec.CommandContext(ctx, candidate, "-c", probe, p.module).Run() == nil {
			return candidate, nil
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", fmt.Errorf("no Python 3.9 or later with the module %s among %q: install it (on Debian: apt-get install %s) or set %s to one that has it",
		p.module, candidates, p.debian, pythonVariable)
}
