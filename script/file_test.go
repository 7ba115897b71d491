package script_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	. "lockbench/script"
)

const clean = "steps:\n  - a acquire Key\n  - wait 0.5\n"

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		clean,
		wide,
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"---\n" + clean + "version: 1\n---\n",
		"# why\nVersion: '1'\nSTEPS:\n- A  Acquire Key   # first\n- \"Wait .5\"",
		"steps: [a acquire 'Key', wait 0.5]",
	} {
		files, err := Load(write(t, t.TempDir(), "any name", text))
		if err != nil || len(files) != 1 || !slices.Equal(files[0].Lines(), []string{"a acquire Key", "wait 0.5"}) {
			t.Errorf("%q: got %v, %v", text, files, err)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":                     "the script is empty",
		"- a acquire":                     `line 1: a script is made of lines such as "steps:"`,
		"version: 1":                      `"steps:" is missing`,
		"steps:":                          "line 1: the script has no steps",
		"\nsteps: []":                     "line 2: the script has no steps",
		"steps: a acquire":                "line 1: the steps are a list",
		"steps:\n  a: acquire":            "line 2: the steps are a list",
		"step:\n- a acquire":              `line 1: unknown key "step"; the nearest is "steps"`,
		"steps:\n- wait 1":                "line 2: nobody acquires",
		"version: 2\nnew: 1":              "line 1: version: 2 needs a newer lockbench; this one reads",
		"steps: [a levitate]\nversion: 2": "line 2: version: 2 needs a newer",
		"version: 0\n" + clean:            `line 1: version: it must be 1, not "0"`,
		"version:\n" + clean:              "line 1: version: it must be 1",
		clean + "Steps: [b acquire]":      "line 4: steps is already set on line 1",
		clean + "---\n" + clean:           "line 5: a script is one YAML document",
		clean + "---\n---\n" + clean:      "line 6: a script is one YAML document",
		clean + "---\n[":                  "a script is one YAML document",
		clean + "  - 7":                   "line 4: a step is a line of text",
		clean + "  - wait: 1":             "line 4: a step is a line of text",
		clean + "  - [b acquire]":         "line 4: a step is a line of text",
		clean + "  - !!str [b acquire]":   `line 4: "": the step is empty`,
		clean + "  -\n":                   `line 4: "": the step is empty`,
		clean + "\n\n  - b acquir":        `line 6: "b acquir": unknown word "acquir"; the nearest is "acquire"`,
		clean + "  - b release":           `line 4: "b release": b neither holds`,
		clean + `  - b acquire "x #y"`:    "quote the whole step too",
		clean + `  - "b \e[2J"`:           `line 4: "b \x1b[2J": unknown word "\x1b[2J"`,

		"steps:\n- a acquire\n- &r a release\n- *r":     `line 4: "a release": a neither holds`,
		clean + strings.Repeat("  - a reset\n", 200):    `line 102: "a reset": a script has at most 100 steps`,
		clean + "#" + strings.Repeat("-", MaxFileBytes): "a script is at most 1048576 bytes",
	} {
		path := write(t, t.TempDir(), "bad.yaml", text)
		_, err := Load(path)
		wantError(t, text, err, path+": ")
		wantError(t, text, err, want)
	}
}

func TestFoldersAreSearchedInOrder(t *testing.T) {
	dir := t.TempDir()
	names := []string{"1.yml", "a/deep.yaml/x.YAML", "b.Yml", "c.yaml"}
	for _, name := range names {
		write(t, dir, name, clean)
	}
	for _, name := range []string{"notes.txt", "c.yaml~", "._c.yaml", ".#c.yaml"} {
		write(t, dir, name, "no script")
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	for _, root := range []string{dir, link} {
		want := []string{filepath.Join(dir, "c.yaml")}
		for _, name := range names {
			want = append(want, filepath.Join(root, name))
		}
		files, err := Load(want[0], root)
		var got []string
		for _, file := range files {
			got = append(got, file.Path)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestEveryBadPathIsReported(t *testing.T) {
	dir, empty := t.TempDir(), t.TempDir()
	write(t, dir, "good.yaml", clean)
	missing := filepath.Join(empty, "missing.yaml")
	bad := []string{write(t, dir, "a.yaml", "steps: ["), write(t, dir, "z.yaml", ""), missing, empty + ": the folder"}
	files, err := Load(dir, missing, empty)
	if files != nil {
		t.Errorf("got %v beside the error", files)
	}
	for _, want := range bad {
		wantError(t, dir, err, want)
	}
}

func TestSavedScriptIsPlain(t *testing.T) {
	script, err := Parse("A acquire", "b acquire 'x: #y'", "wait .5")
	want := "version: 1\nsteps:\n  - a acquire\n  - 'b acquire \"x: #y\"'\n  - wait 0.5\n"
	if got := string(script.YAML()); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
