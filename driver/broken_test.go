package driver

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"lockbench/lock"
)

func wantBroken(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, ErrBroken) {
		t.Fatalf("got %v, want a broken driver", err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q is missing from: %v", phrase, err)
		}
	}
}

func TestMisbehaviourIsTheDriversFault(t *testing.T) {
	say := func(fields string) string { return `printf '{"id":%s,` + fields + `}\n' $id` }
	for name, c := range map[string]struct{ code, want string }{
		"crash":           {"exit 3", "exit status 3"},
		"quiet exit":      {"exit 0", "ended unasked"},
		"chatter":         {"echo got it", `"got it"`},
		"other JSON":      {`echo '{"level":"info"}'`, "other than a reply"},
		"password":        {"echo hunter2", `"***"`},
		"terminal codes":  {`printf '\033[2J\n'`, `\x1b[2J`},
		"endless line":    {"cat /dev/zero", "a line of over"},
		"unknown id":      {"id=999999; " + say(`"type":"ok"`), "out of turn"},
		"answered before": {"id=2; " + say(`"type":"ok"`), "out of turn"},
		"unknown type":    {say(`"type":"granted"`), "does not fit acquire"},
		"loss of no hold": {"id=2; " + say(`"type":"lost"`), "no acquire had"},
		"negative token":  {say(`"type":"ok","token":-1`), "token"},
		"rounded token":   {say(`"type":"ok","token":1.8e19`), "token"},
		"65-bit token":    {say(`"type":"ok","token":18446744073709551616`), "token"},
	} {
		t.Run(name, func(t *testing.T) {
			p := launch(t, script("echo last words >&2; "+c.code), Options{}, patient)
			_, err := open(t, p, lock.Config{Password: "hunter2"}).Acquire(t.Context(), "a")
			wantBroken(t, err, c.want, "last words")
			wantBroken(t, p.Err(), c.want)
			wantBroken(t, p.Close(), c.want)
		})
	}
}

func TestDriversThatNeverStart(t *testing.T) {
	for want, command := range map[string]Command{
		"did not start": {Path: "/no/such/driver"},
		"not found":     Shell("no-such-driver"),
		"version 1":     Shell(`echo '{"id":2,"type":"pong","version":2}'; sleep 60`),
	} {
		_, err := start(t.Context(), command, Options{}, patient)
		wantBroken(t, err, want)
	}
	_, err := start(t.Context(), Shell("sleep 60"), Options{}, limits{start: 50 * time.Millisecond})
	wantBroken(t, err, "flush")
}

func TestCloseFindsOutAHangThatJustBegan(t *testing.T) {
	t.Parallel()
	impatient := patient
	impatient.pong = 2 * time.Second
	p := launch(t, script(`printf '{"id":%s,"type":"ok"}\n' $id; sleep 60`), Options{}, impatient)
	hold := acquire(t, open(t, p, lock.Config{}), "a")
	wantBroken(t, p.Close(), "hangs")
	if isLost(hold) {
		t.Error("the end of the driver was passed off as a loss notice")
	}
}

func TestPanicShowsItsStackAndNoPassword(t *testing.T) {
	var log strings.Builder
	p := launch(t, self("driver"), Options{Log: &log}, patient)
	_, err := open(t, p, lock.Config{Password: "hunter2"}).Acquire(t.Context(), "panic")
	wantBroken(t, err, "the recipe has a bug", "puppet.Acquire", "logging in with ***")
	if !strings.Contains(log.String(), "logging in with ***") {
		t.Errorf("the log is %q", log.String())
	}
}

func TestPasswordIsBlankedBeforeAnyOpen(t *testing.T) {
	var log strings.Builder
	_, err := start(t.Context(), Shell("echo bad flag hunter2 >&2; exit 2"), Options{Log: &log, Password: "hunter2"}, patient)
	wantBroken(t, err, "bad flag ***")
	if log.String() != "bad flag ***\n" {
		t.Errorf("the log is %q", log.String())
	}
}

func TestPasswordsAreBlankedHoweverTheyArrive(t *testing.T) {
	const password = `p@ss "w&rdé"`
	forms := password + ` p%40ss+%22w%26rd%C3%A9%22 p%40ss%20%22w&rd%C3%A9%22 p@ss \"w&rdé\" p@ss \"w\u0026rdé\" p@ss \"w&rd\u00e9\"`
	for _, stream := range []io.Reader{
		iotest.OneByteReader(strings.NewReader(forms + "\n" + forms)),
		strings.NewReader(strings.Repeat(forms, 5000)),
	} {
		var out strings.Builder
		log := stderrLog{to: &out, secrets: secretsOf(Command{})}
		log.secrets.Add(password)
		log.copyFrom(stream)
		if left := strings.Trim(out.String()+log.end(), "* \n"); left != "" || out.Len() == 0 {
			t.Errorf("%d bytes were logged, among them %.80q", out.Len(), left)
		}
	}
}
