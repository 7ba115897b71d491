package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// runsFolder holds the runs that were given no folder of their own.
const runsFolder = "runs"

// FolderTime is the layout of the local time with which the name of a folder in runs/ begins.
const FolderTime = "2006-01-02_15-04-05"

// NewFolder makes the folder for a run: out, which must be new or empty, or if
// out is "" a new one in runs/, to which runs/latest then points.
func NewFolder(out string) (string, error) {
	if out != "" {
		return out, claim(out)
	}
	stamp := time.Now().Format(FolderTime)
	for name, n := stamp, 2; ; name, n = fmt.Sprint(stamp, "_", n), n+1 {
		dir := filepath.Join(runsFolder, name)
		err := claim(dir)
		if errors.Is(err, errTaken) {
			continue
		}
		if err == nil {
			// A file system without links is no reason to refuse the run.
			_ = renameio.Symlink(name, filepath.Join(runsFolder, "latest"))
		}
		return dir, err
	}
}

var errTaken = errors.New("is not empty, and an earlier run is never overwritten: give --out a new folder")

// claim puts the summary of an unfinished run in an empty folder. Of two runs
// that want the folder at once, only one can create that file.
func claim(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s %w", dir, errTaken)
	}
	file, err := os.OpenFile(filepath.Join(dir, SummaryFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s %w", dir, errTaken)
	}
	if err != nil {
		return err
	}
	unfinished := Summary{Error: "it ended before its first trial did"}
	if err := errors.Join(unfinished.WriteJSON(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
