package main

import (
	"os"
	"strings"
	"testing"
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
