package script

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"lockbench/internal/yamlfile"
)

const (
	// Version is that of the file format.
	Version = 1
	// MaxFileBytes bounds a script's file.
	MaxFileBytes = 1 << 20
)

var format = yamlfile.Format{
	Name: "script", Example: "steps:", Keys: []string{"steps", "version"}, MaxBytes: MaxFileBytes,
}

// File is a script and where it was read from.
type File struct {
	Path string
	Script
}

// Load reads and validates scripts. A folder stands for the *.yaml and *.yml files in and below it,
// sorted by name. If any path or file is bad, the error has a line for each, and no script is returned.
func Load(paths ...string) ([]File, error) {
	var files []File
	var errs []error
	for _, path := range paths {
		found, err := find(path)
		errs = append(errs, err)
		for _, path := range found {
			script, err := read(path)
			files, errs = append(files, File{path, script}), append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return files, nil
}

// find lists the files that a path stands for.
func find(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil // reading it says what is wrong
	}
	var found []string
	var errs []error
	// The separator makes the walk enter a folder that is named by a symbolic link.
	_ = filepath.WalkDir(path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			errs = append(errs, err)
		} else if !entry.IsDir() && IsFileName(entry.Name()) {
			found = append(found, path)
		}
		return nil
	})
	if len(found)+len(errs) == 0 {
		return nil, fmt.Errorf("%s: the folder has no *.yaml or *.yml file", path)
	}
	return found, errors.Join(errs...)
}

// IsFileName says whether a file is taken for a script. It passes over what macOS and Emacs leave beside a file.
func IsFileName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return (extension == ".yaml" || extension == ".yml") &&
		!strings.HasPrefix(name, "._") && !strings.HasPrefix(name, ".#")
}

func read(path string) (Script, error) {
	var steps *yaml.Node
	err := format.Read(path, func(key string, value *yaml.Node) error {
		if key == "version" {
			return checkVersion(value.Value)
		}
		steps = value
		return nil
	})
	if err != nil {
		return Script{}, err
	}
	if steps == nil {
		return Script{}, fmt.Errorf(`%s: "steps:" is missing`, path)
	}
	script, line, err := parseList(steps)
	if err != nil {
		return Script{}, fmt.Errorf("%s: line %d: %w", path, line, err)
	}
	return script, nil
}

func checkVersion(text string) error {
	switch version, _ := strconv.Atoi(text); {
	case version > Version:
		return fmt.Errorf("%.30s needs a newer lockbench; this one reads scripts of version %d", text, Version)
	case version < 1:
		return fmt.Errorf("it must be %d, not %.30q", Version, text)
	}
	return nil
}

// parseList returns the line of an error with it.
func parseList(steps *yaml.Node) (_ Script, line int, _ error) {
	if steps.Kind != yaml.SequenceNode && steps.Tag != "!!null" {
		return Script{}, steps.Line, errors.New(`the steps are a list, of lines such as "- a acquire"`)
	}
	var lines []string
	for _, item := range steps.Content {
		switch step := yamlfile.Resolve(item); step.Tag {
		case "!!str", "!!null":
			lines = append(lines, step.Value)
		default:
			return Script{}, item.Line,
				errors.New(`a step is a line of text, such as "- a acquire"; if it has a colon, quote all of it`)
		}
	}
	script, err := Parse(lines...)
	if bad, ok := errors.AsType[*StepError](err); ok {
		return Script{}, steps.Content[bad.Index].Line, fmt.Errorf("%.60q: %w", bad.Text, bad.Err)
	}
	return script, steps.Line, err
}

// YAML is the script as a file that Load reads.
func (s Script) YAML() []byte {
	file := struct {
		Version int      `yaml:"version"`
		Steps   []string `yaml:"steps"`
	}{Version, s.Lines()}
	text, err := yaml.Dump(file, yaml.WithLineWidth(-1), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false))
	if err != nil {
		panic(err) // a number and strings always have a YAML form
	}
	return text
}
