package locktest

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"lockbench/internal/secret"
)

// seeded is the command that runs a test again with the same choice of faults.
func seeded(t testing.TB, seed int64) string {
	return fmt.Sprintf("%s=%d %s", SeedVariable, seed, command(t, t.Name()))
}

// command runs the test of this name, which is t or below it, from anywhere in its
// module, and keeps the history and the reports.
func command(t testing.TB, name string) string {
	words := slices.Concat([]string{"go", "test"}, build(), []string{"-count=1", "-artifacts", "-v"})
	if testing.Short() {
		words = append(words, "-short")
	}
	// go test allows ten minutes by itself.
	if limit := flag.Lookup("test.timeout").Value.String(); limit != "10m0s" {
		words = append(words, "-timeout="+limit)
	}
	line := shellquote.Join(words...)
	for _, flag := range selection(t, name) {
		name, pattern, _ := strings.Cut(strings.Replace(flag, "-test.", "-", 1), "=")
		line += fmt.Sprintf(" %s '%s'", name, strings.ReplaceAll(pattern, "'", `'\''`))
	}
	own := slices.DeleteFunc(inherited(os.Args[1:]), func(arg string) bool { return strings.Contains(arg, "-test.short") })
	if len(own) > 0 {
		args, secrets := "-args "+shellquote.Join(own...), secret.Inherited()
		secrets.AddCommand(args)
		line += " " + secrets.Refer(args)
	}
	return line
}

// build is the package of this test binary, and the flags that it was built with.
func build() []string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return []string{"."}
	}
	words := []string{strings.TrimSuffix(info.Path, ".test")}
	if words[0] == "command-line-arguments" { // go test was given files
		words[0] = "."
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "-race":
			words = append(words, setting.Key)
		case "-tags":
			words = append(words, setting.Key+"="+setting.Value)
		}
	}
	return words
}

// exactly is the pattern that selects one test.
func exactly(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}
