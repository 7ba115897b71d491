// Package bundled carries drivers for lock libraries in other languages. The
// drivers are inside the binary, and the libraries are this machine's own.
package bundled

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lockbench/driver"
)

//go:embed java/*.java python/*.py
var sources embed.FS

// Driver is the driver for one library.
type Driver struct{ language language }

// The bundled drivers. LOCKBENCH_PYTHON and LOCKBENCH_CURATOR_CLASSPATH point
// them at libraries other than Debian's.
var (
	Curator = Driver{curator{}}
	Kazoo   = Driver{python{script: "kazoo_driver.py", module: "kazoo", debian: "python3-kazoo"}}
	RedisPy = Driver{python{script: "redis_driver.py", module: "redis", debian: "python3-redis"}}
)

type language interface {
	check(context.Context) error
	command(ctx context.Context, dir string) (driver.Command, error)
}

// Check says what this machine lacks, and which Debian package has it.
func (d Driver) Check(ctx context.Context) error { return d.language.check(ctx) }

// Command prepares the driver in a new folder inside dir, which the caller
// removes. The command can be started any number of times until then.
func (d Driver) Command(ctx context.Context, dir string) (driver.Command, error) {
	return d.language.command(ctx, dir)
}

// unpack returns the absolute path of a new copy of an embedded folder.
func unpack(folder, dir string) (string, error) {
	files, err := fs.Sub(sources, folder)
	if err == nil {
		dir, err = os.MkdirTemp(dir, folder)
	}
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		return "", fmt.Errorf("unpack the driver: %w", err)
	}
	return filepath.Abs(dir)
}
