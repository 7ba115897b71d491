package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestAnErrorShowsNoPasswordAndNoEscapeCode(t *testing.T) {
	inScratch(t)
	const url = "redis://me:s3cret@host:1"
	must(t, os.WriteFile("odd.yaml", []byte(`recipe: ["\e[2J", "\e[2J"]`), 0o600))
	for _, args := range [][]string{
		{"run", url}, {"run", "-connect=" + url}, {"run", "--tls=" + url}, {"run", "--recipe", url}, {"doctor", url},
		{"run", "odd.yaml"}, {"check", "\x1b[2J.jsonl"},
	} {
		var said strings.Builder
		code := execute(t.Context(), args, &console{out: &said, err: &said})
		if code != exitCouldNotRun || strings.Contains(said.String(), "s3cret") || strings.Contains(said.String(), "\x1b") {
			t.Errorf("%q: exit code %d and %q", args, code, &said)
		}
	}
}

func TestAMistypedFlagGetsASuggestion(t *testing.T) {
	for args, want := range map[string]string{
		"run --wrokers=3":   "did you mean --workers?",
		"run -workers=3":    "did you mean --workers?",
		"run --FAIL_FAST":   "did you mean --fail-fast?",
		"run --dur 1s":      "did you mean --duration?",
		"check --skwe 1s x": "did you mean --skew?",
		"list --verbose":    "--verbose (see bench list --help)",
	} {
		benchSays(t, exitCouldNotRun, want, strings.Fields(args)...)
	}
}

func TestABadValueIsRefusedInPlainWords(t *testing.T) {
	inScratch(t)
	const bad = `2"50,500`
	parsers := regexp.MustCompile(`strconv|time:|parse error|parsing|invalid`)
	refuses := func(name string, args ...string) {
		var said strings.Builder
		code := execute(t.Context(), args, &console{out: &said, err: &said})
		if text := said.String(); code != exitCouldNotRun || parsers.MatchString(text) || !strings.Contains(text, name+": ") || strings.Contains(text, "another") {
			t.Errorf("%q: exit code %d and %q", args, code, text)
		}
	}
	for _, cmd := range []*cobra.Command{
		verifyCommand(nil), runCommand(nil), replayCommand(nil), checkCommand(nil), compareCommand(nil),
		trendCommand(nil), capacityCommand(nil), outageCommand(nil), assessCommand(nil), listCommand(nil), doctorCommand(nil),
	} {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if kind := flag.Value.Type(); kind == "string" || kind == "stringArray" {
				return
			}
			if refuses(flag.Name, cmd.Name(), "--"+flag.Name+"="+bad); cmd.Name() == "run" {
				must(t, os.WriteFile("bad.yaml", []byte(flag.Name+": "+bad), 0o600))
				refuses(flag.Name, "run", "bad.yaml")
			}
		})
	}
}
