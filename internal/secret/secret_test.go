package secret

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestEveryLikelyFormIsBlanked(t *testing.T) {
	for password, forms := range map[string][]string{
		"a b$/":  {"a b$/", "a+b%24%2F", "a%20b%24%2F", "a%20b%24%2f", "a%20b$%2F", `a b\$/`},
		`é😀"<`:   {`é😀\"<`, `é😀\"\u003c`, `\u00e9\ud83d\ude00\"<`, `\u00e9\U0001f600\"<`, `\xc3\xa9\xf0\x9f\x98\x80"<`},
		"it's$1": {`it\'s\$1`, `it'\''s$1`, `it's\$1`, `it'"'"'s$1`, `it\'s$1`},

		"first-line\nsecond-line": {"first-line", "second-line"},
	} {
		var s Set
		s.Add("")
		s.Add(password)
		for _, form := range forms {
			if got := s.Blank("[" + form + "]"); got != "[***]" {
				t.Errorf("%s shows as %s", password, got)
			}
		}
	}
}

func TestThePasswordOfAnyURLIsBlanked(t *testing.T) {
	for text, want := range map[string]string{
		"open redis://me:p@ss/1@host:1: no": "open redis://me:***@host:1: no",
		"redis://:pw@a and zk://b:2181":     "redis://:***@a and zk://b:2181",
		"redis://me@corp:p?a=b@host":        "redis://me@corp:***@host",
		"SCHEME://[USER:PASSWORD@]HOST":     "SCHEME://[USER:PASSWORD@]HOST",
		"postgres://me@db:5432 me@mail":     "postgres://me@db:5432 me@mail",
	} {
		if got := new(Set).Blank(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheEnvironmentsSecretsAreBlankedAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	for name, value := range map[string]string{
		"PGPASSWORD": "first", "github_token": "second", "DATABASE_URL": "postgres://me:th%69rd@db", "MYSQL_PWD": "x",
		"SSH_AUTH_SOCK": dir, "USE_AUTH": "1", "GIT_AUTHOR_NAME": "status", "PWD": dir,
	} {
		t.Setenv(name, value)
	}
	if got, want := Inherited().Blank("first second third x: exit status 1 in "+dir), "*** *** *** ***: exit status 1 in "+dir; got != want {
		t.Errorf("got %s", got)
	}
}

// show prints what a driver would get.
const show = `show() { printf '<%s>' "$PW_PASS" "$@"; }; `

// commands have each a secret, which a program that echoes it shows as the value.
var commands = map[string]string{
	`PW_PASS=hunter2 show`:                                     "hunter2",
	`export PW_PASS="hun ter2"; show`:                          "hun ter2",
	`env 'PW_PASS=hun ter2' printenv PW_PASS`:                  "hun ter2",
	`show --password=hun'ter'"2" --keys 3`:                     "hunter2",
	`show "--api-key=hun\"ter2" -v`:                            `hun"ter2`,
	`show --authToken hun\ ter2`:                               "hun ter2",
	`show -requirepass '-hunter2'`:                             "-hunter2",
	`show --no-auth --secret 'hun'\''ter2'`:                    "hun'ter2",
	"show --token \\\n hunt\\\ner2":                            "hunter2",
	`show -Ddb.pwd=hunter2 --env=PGPASSWORD=hunter2 -phunter2`: "hunter2",
	`show redis://:hun%74er2@a,redis://:hun%74er2@b`:           "hunter2",
	`show 'redis://me:hun ter2@a/0'`:                           "hun ter2",
	`show "redis://a:1/0?db=1&password=hun@ter2&x=y"`:          "hun@ter2",
	`show 'jdbc:x://a;password=hunter2;b=c'`:                   "hunter2",
	`show 'me:hunter2@tcp(a:1)/b'`:                             "hunter2",
	`show 'host=a password=hunter2 port=1'`:                    "hunter2",
	`show '{"password": "hunter2"}'`:                           "hunter2",
	`show -c 'connect(a, password="hunter2")'`:                 "hunter2",
	`sh -c 'PW_PASS=hunter2 printenv PW_PASS'`:                 "hunter2",
	`sh -c "sh -c 'echo --password \"hun ter2\" end'"`:         "hun ter2",
	`show "$(echo --token=hunter2)"`:                           "hunter2",
	`show --password "${NOT_SET:-hunter2}"`:                    "hunter2",
	`show --password "hunter2$NOT_SET"`:                        "hunter2",
	`show --password=hunter2 # or --token hunter2`:             "hunter2",
}

func TestACommandIsSavedWithoutItsSecretsAndRunsAsBefore(t *testing.T) {
	run := func(line string, env []string) string {
		cmd := exec.Command("/bin/sh", "-c", show+line)
		cmd.Env = append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v: %s", line, err, out)
		}
		return string(out)
	}
	for line, value := range commands {
		var s Set
		s.AddCommand(line)
		saved := s.Refer(line)
		t.Log(saved)
		if strings.Contains(saved, "hun") || strings.Contains(saved, "r2") || strings.Contains(s.Blank(value+run(line, nil)), "r2") {
			t.Errorf("%s is saved as %s, and echoed as %s", line, saved, s.Blank(value+run(line, nil)))
		}
		var env []string
		for value, name := range s.variables {
			if name != "" {
				env = append(env, name+"="+value)
			}
		}
		if got, want := run(saved, env), run(line, nil); got != want {
			t.Errorf("%s gives %s, want %s", saved, got, want)
		}
		if err := CheckCommand(saved); err == nil || !strings.Contains(err.Error(), strings.Split(env[0], "=")[0]) {
			t.Errorf("%s, with nothing set: %v", saved, err)
		}
		if again := new(Set).Refer(saved); again != saved {
			t.Errorf("%s is saved again as %s", saved, again)
		}
	}
}

func TestACommandWithNoSecretIsSavedAsItIs(t *testing.T) {
	t.Setenv("PW", "hunter2")
	var s Set
	for _, line := range []string{
		`lock --keys 3 --keyspace a --no-auth --bypass b -v # it's fine`, `ssh -o StrictHostKeyChecking=no me@host:1 'cd x && ./lock'`,
		`lock --password "$PW" --token "$(cat token.txt)" redis://host:1/0?name=a@b`,
	} {
		if s.AddCommand(line); s.Refer(line) != line {
			t.Errorf("%s is saved as %s", line, s.Refer(line))
		}
	}
	if got := s.Blank("hunter2"); got != blank {
		t.Errorf("a variable that is given as a password shows as %s", got)
	}
}

func TestEachSecretGetsAVariableOfItsOwn(t *testing.T) {
	t.Setenv("CI_TOKEN", "from-ci")
	t.Setenv("A_PASS", "another")
	const line = `A_PASS=1st B_PASS=2nd lock --key 3rd --key 4th --key 3rd -t from-ci`
	s := Inherited()
	s.AddCommand(line)
	got := reference.ReplaceAllString(s.Refer(line), "$1")
	if want := `A_PASS=A_PASS_2 B_PASS=B_PASS lock --key DRIVER_KEY --key DRIVER_KEY_2 --key DRIVER_KEY -t CI_TOKEN`; got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzCommand(f *testing.F) {
	for line := range commands {
		f.Add(line)
	}
	f.Add("a <<E `b --key \\\"c\\\"` $'d' $\"e\"\ntoken=f\nE")
	f.Fuzz(func(t *testing.T, line string) {
		var s Set
		s.AddCommand(line)
		s.Blank(s.Refer(line))
		if s.AddCommand(line + "\n"); CheckCommand(line) == nil && strings.Contains(s.Refer("lock --password=hunter2\n"+line), "=hunter2\n") {
			t.Errorf("the password shows before %q", line)
		}
	})
}
