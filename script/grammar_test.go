package script

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// oddKey is made of what means something to a step, to YAML or to a terminal.
func oddKey(random *rand.Rand) string {
	pieces := []string{"a", "K", "7", "é", "鍵", "🔒", " ", "\t", "\n", "\r", "\x00", "\x1b", "\u0085",
		"\u00a0", "\u2028", "\ufeff", "\ufffd", `"`, "'", `\`, " #", ": ", ":",
		"- ", "---", "*", "&", "!", "[", "{", ",", "null", "request"}
	var key strings.Builder
	for range 1 + random.IntN(4) {
		key.WriteString(pieces[random.IntN(len(pieces))])
	}
	return key.String()
}

func randomStep(random *rand.Rand, f form) Step {
	step := Step{Who: f.who[random.IntN(len(f.who))], Verb: f.verb}
	if step.Who == anyClient {
		step.Who = Actor(rune('a' + random.IntN(26)))
	}
	if step.Who == anyThread {
		step.Who = Actor([]rune{'a' + random.Int32N(26), '2' + random.Int32N(8)})
	}
	for _, word := range f.words {
		switch word {
		case key:
			step.Key = oddKey(random)
		case nth:
			step.Nth = 1 + random.IntN(MaxNth)
		case count:
			step.Count = 1 + random.IntN(MaxCrowd)
		case length:
			step.Leases = (1 - random.Float64()) * MaxLeases
		case offset:
			step.Leases = (2*random.Float64() - 1) * MaxClockStep
		default:
			_ = word.read(&step, word.choices[random.IntN(len(word.choices))])
		}
	}
	return step
}

func checkReadBack(t *testing.T, step Step) {
	t.Helper()
	line := step.String()
	if got, err := ParseStep(line); err != nil || got != step {
		t.Fatalf("%#v is printed as %q, and read as %#v, %v", step, line, got, err)
	}
	if strings.ContainsFunc(line, unicode.IsControl) {
		t.Fatalf("%q has a control character", line)
	}
}

func TestEveryFormIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, f := range grammar {
		for range 50 {
			checkReadBack(t, randomStep(random, f))
		}
	}
}

func loadText(t *testing.T, text []byte) (Script, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script.yaml")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return read(path)
}

func checkLoadedBack(t *testing.T, s Script) {
	t.Helper()
	text := s.YAML()
	if got, err := loadText(t, text); err != nil || !slices.Equal(got.Steps, s.Steps) {
		t.Fatalf("%q is saved as\n%s\nand loaded as %q, %v", s.Lines(), text, got.Lines(), err)
	}
	if strings.Count(string(text), "\n") != 2+len(s.Steps) {
		t.Fatalf("want one line a step:\n%s", text)
	}
}

func TestSavedScriptsAreLoadedBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		s := Script{Steps: []Step{{Who: "a", Verb: Acquire, Key: strings.Repeat("\x01 ", MaxKeyBytes/2)}}}
		for range 30 {
			longer := append(s.Steps, randomStep(random, grammar[random.IntN(len(grammar))]))
			if (Script{longer}).Validate() == nil {
				s.Steps = longer
			}
		}
		for range 30 {
			s.Steps = append(s.Steps, Step{Who: Crowd, Verb: Acquire, Key: oddKey(random)})
		}
		checkLoadedBack(t, s)
	}
}

func TestTheManualHasEveryVerbAndValidExamples(t *testing.T) {
	page, err := os.ReadFile("../docs/scripts.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range grammar {
		if !regexp.MustCompile("(?m)^\\| `[^|]*\\b" + string(f.verb) + `\b`).Match(page) {
			t.Errorf("no row for %s", f.verb)
		}
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Error("no example")
	}
	for _, example := range examples {
		if _, err := loadText(t, example[1]); err != nil {
			t.Error(err)
		}
	}
}

func FuzzStep(f *testing.F) {
	for _, line := range []string{"wait .5", `A acquire "x\n y"`, "b acquire 'x'", "b slow reply 2 1", "c clock -2"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if step, err := ParseStep(line); err == nil {
			checkReadBack(t, step)
		}
	})
}

func FuzzFile(f *testing.F) {
	f.Add([]byte("version: 1\nsteps:\n  - a stall request\n  - &x a acquire 'k'\n  - *x\n  - a deliver\n"))
	f.Add([]byte("steps: [crowd hammer, leader kill, wait failover]\n---\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if s, err := loadText(t, text); err == nil {
			checkLoadedBack(t, s)
		}
	})
}
