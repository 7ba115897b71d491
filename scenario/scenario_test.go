package scenario

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding/unicode"
)

// read is what bench run does with a file's text and its flags.
func read(t *testing.T, text string, args ...string) (Scenario, error) {
	t.Helper()
	s := Default()
	flags := s.Flags()
	if err := flags.Parse(args); err != nil {
		return s, err
	}
	if text != "" {
		path := filepath.Join(t.TempDir(), "un scénario.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := Load(path, flags); err != nil {
			return s, err
		}
	}
	return s, s.Normalize()
}

func mustRead(t *testing.T, text string, args ...string) Scenario {
	t.Helper()
	s, err := read(t, text, args...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const clean = "recipe: [zk, zk-herd]\nworkers: [8, 64]\nhold: 1ms..5ms\nfail-fast: true\nseed: 7\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := mustRead(t, "", "--recipe=zk,zk-herd", "--workers=8,64", "--hold=1ms..5ms", "--fail-fast", "--seed=7")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":       clean,
		"BOM":         "\uFEFF" + clean,
		"UTF-16":      utf16,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines": "\n---\n" + strings.ReplaceAll(clean, "\n", "\n\n"),
		"other forms": "Recipe: ZK, Zk-Herd\nWORKERS: 8, 64\nhold: '1ms..5ms'\nfail_fast: yes\nseed: 7\n",
	} {
		if got := mustRead(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestNoItemOfAListIsDropped(t *testing.T) {
	want := mustRead(t, "seed: 7", "--nemesis=pause,kill", "--workers=8,64", "--require=fencing,fairness")
	for name, got := range map[string]Scenario{
		"a block": mustRead(t, "seed: 7\nnemesis: |\n  pause\n  kill\nworkers: |\n  8,\n  64\nrequire: [fencing, fairness]"),
		"flags":   mustRead(t, "seed: 7", "--nemesis=pause\r\nkill\r\n", "--workers=8, 64", "--require=fencing\n\nfairness"),
	} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAFlagWinsOverTheFile(t *testing.T) {
	if s := mustRead(t, clean, "--workers=3"); !reflect.DeepEqual(s.Workers, []int{3}) || s.Seed != 7 {
		t.Errorf("got %+v", s)
	}
}

func TestBadInputNamesCauseAndPlace(t *testing.T) {
	for text, want := range map[string]string{
		"seed: 1\nworkrs: 8":                   `line 2: unknown key "workrs"; the nearest is "workers"`,
		"duration: 10":                         "line 1: duration: it takes one time with its unit",
		"seed: 1\nSeed: 2":                     "line 2: seed is already set on line 1",
		"nemesis:\n  pause: 1":                 "line 1: nemesis: it needs a plain value",
		"nemesis:":                             "line 1: nemesis: it needs a plain value",
		"seed: 1\n---\nnemesis: all":           "one YAML document",
		"- zk":                                 "line 1: a scenario is made of",
		"nemesis: pause,":                      `unknown fault ""`,
		"allow: &a [fencing]\nrequire: *a":     "both required and allowed",
		"# nothing":                            "empty",
		"workers: 100000":                      "from 1 to 16384",
		"workers: [8, 8]":                      "twice",
		"server-latency: 1s":                   "from 0s to 100ms",
		"server-latency: 1ms\nconnect: a:1":    "cannot apply with --connect",
		"rate: .nan":                           "line 1: rate",
		"rate: NaN":                            "--rate",
		"allow: everything":                    "everything",
		"label: commit":                        "NAME=VALUE",
		"label: commit=":                       "commit has no value",
		"label: [a=1, A=2]":                    "names a twice",
		"label: a=" + strings.Repeat("x", 201): "longer than 200",
		"variant: ../x=true":                   "NAME='COMMAND'",
		strings.Repeat("#", 1<<20) + "\n":      "at most",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestTheSavedFileAndTheCommandRepeatTheScenario(t *testing.T) {
	want := mustRead(t, "", "--driver", `python3 "my lock.py" # a, b: c`, "--driver=true", "--backend=redis", "--hold=0",
		"--nemesis=all,-kill", "--warmup=0", "--rate=2.5", "--keys=9", "--key-choice=zipf", "--fail-fast", "--server-latency=1ms")
	saved, err := want.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if got := mustRead(t, string(saved)); !reflect.DeepEqual(got, want) {
		t.Errorf("%s\ngave %+v", saved, got)
	}
	words, _ := shellquote.Split(want.Command())
	if got := mustRead(t, "", words[2:]...); !reflect.DeepEqual(got, want) {
		t.Errorf("%s\ngave %+v", want.Command(), got)
	}
}

func TestConnect(t *testing.T) {
	t.Setenv(PasswordVariable, "from-env")
	for address, want := range map[string]string{
		"a:1, b:2/apps/x":                          "a:1 b:2||from-env|apps/x|",
		"zk://me:pw@a,b:2/root":                    "a:2181 b:2|me|pw|root|",
		"rediss://:p%40ss@[::1]/2":                 "[::1]:6379||p@ss|2|tls",
		"postgres://me@db/app?sslmode=verify-full": "db:5432|me|from-env|app|tls",
	} {
		s := mustRead(t, "", "--connect", address)
		servers, _ := s.Servers()
		got := strings.Join([]string{strings.Join(servers.Addrs, " "), servers.Access.Username, servers.Access.Password, servers.Access.Database, ""}, "|")
		if servers.TLS != nil {
			got += "tls"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestPasswordsReachNoOutput(t *testing.T) {
	for _, password := range []string{"s3cret", "s3cret%2F", "s3cret%2f", "s3cret%20%24", "s3cret/x", "x,s3cret", "12,s3cret", "12/s3cret", "s3cret#", "12?s3cret", "%s3cret", "s3cret@x"} {
		s, err := read(t, "", "--connect", "redis://me:"+password+"@host:1", "--driver", "lock --password "+password)
		var shown string
		if err != nil {
			shown = err.Error()
		} else {
			saved, _ := s.YAML()
			shown = s.Command() + string(saved)
		}
		if strings.Contains(shown, "s3cret") {
			t.Errorf("%s shows in: %s", password, shown)
		}
	}
}

func TestThePasswordOfAURLInADriversCommandIsNotSaved(t *testing.T) {
	s := mustRead(t, "", "--driver", "lock redis://me:s3cret@host", "--variant", "a=URL=redis://:s3cret@host lock")
	if saved, _ := s.YAML(); strings.Contains(s.Command()+string(saved), "s3cret") {
		t.Errorf("it shows in: %s\n%s", s.Command(), saved)
	}
}

func FuzzScenario(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("connect: redis://a:b@c/1\nnemesis: &n [all, -kill]\nallow: *n\nvariant: a=b\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := read(t, string(text))
		if err != nil {
			return
		}
		_ = s.Command()
		if _, err := s.YAML(); err != nil {
			t.Errorf("a valid scenario cannot be saved: %v", err)
		}
	})
}
