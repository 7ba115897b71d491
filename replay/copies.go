package replay

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"lockbench/results"
)

// scriptsFolder is where a run's folder has its scripts.
const scriptsFolder = "scripts"

// unportable matches what not every file system and archive takes in a name.
var unportable = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// copyScripts saves the scripts in the run's folder, and lists them as not yet played.
func (r *Replay) copyScripts(dir string) ([]results.Played, error) {
	if err := os.Mkdir(filepath.Join(dir, scriptsFolder), 0o755); err != nil {
		return nil, err
	}
	const longest = 80
	var scripts []results.Played
	namesakes := map[string]int{}
	for _, file := range r.files {
		name := strings.TrimSuffix(filepath.Base(file.Path), filepath.Ext(file.Path))
		name = cmp.Or(strings.Trim(unportable.ReplaceAllString(name, "-"), "-"), "script")
		name = name[:min(len(name), longest)]
		// No name has a ~ of its own, and some file systems overlook letter case.
		if namesakes[strings.ToLower(name)]++; namesakes[strings.ToLower(name)] > 1 {
			name = fmt.Sprint(name, "~", namesakes[strings.ToLower(name)])
		}
		saved := path.Join(scriptsFolder, name+".yaml")
		if err := os.WriteFile(filepath.Join(dir, saved), file.YAML(), 0o644); err != nil {
			return nil, err
		}
		scripts = append(scripts, results.Played{Name: file.Path, Script: saved, Unplayed: r.Times})
	}
	return scripts, nil
}
