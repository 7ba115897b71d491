package locktest

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"lockbench/results"
	"lockbench/script"
	"lockbench/verify"
)

// folderOf has a level for each of a test's name. No two names share a folder, and none leads outside.
func folderOf(test string) string {
	const longest = 100
	levels := []string{"testdata", "lockbench"}
	for level := range strings.SplitSeq(test, "/") {
		safe := url.QueryEscape(level)
		if strings.HasPrefix(safe, ".") || strings.HasSuffix(safe, ".") {
			safe = strings.ReplaceAll(safe, ".", "%2E")
		}
		if len(safe) > longest {
			safe = safe[:longest] + "-" + digest(level)
		}
		levels = append(levels, cmp.Or(safe, "%"))
	}
	return filepath.Join(levels...)
}

func digest(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// savedScripts leaves out the folders below, which are those of subtests.
func savedScripts(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() && script.IsFileName(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

// save copies a finding's script from the run's folder, under a name that its steps
// decide. One that is there already stays as the user has left it.
func (j *job) save(from string, f results.Failure) (path string, err error) {
	path = filepath.Join(j.folder, digest(strings.Join(f.Lines, "\n"))+".yaml")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	text, err := os.ReadFile(from)
	if err = cmp.Or(err, os.MkdirAll(j.folder, 0o755)); err != nil {
		return path, err
	}
	return path, results.WriteFile(path, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# plays: %d (it failed %d of %d)\n%s", playsFor(f.Failed, f.Replays), f.Failed, f.Replays, text)
		return err
	})
}

// playsFor is how many plays miss a failure once in a thousand times. The rate is taken
// to be a little lower than was seen.
func playsFor(failed, of int) int {
	rate := float64(max(failed, 1)) / float64(of+2)
	return int(math.Ceil(math.Log(0.001) / math.Log(1-rate)))
}

var playsComment = regexp.MustCompile(`(?im)^\x{feff}?[ \t]*#[ \t]*plays:[ \t]*(-?\d+)`)

// playsOf is how often a saved script is to be played.
func playsOf(path string) (int, error) {
	text, err := os.ReadFile(path)
	if match := playsComment.FindSubmatch(text); match != nil {
		return strconv.Atoi(string(match[1]))
	}
	return verify.Replays, err
}
