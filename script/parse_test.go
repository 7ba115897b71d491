package script_test

import (
	"strings"
	"testing"

	. "lockbench/script"
)

func TestStepsAreReadAndPrinted(t *testing.T) {
	for _, test := range []struct {
		line    string
		want    Step
		printed string // if it differs from the line
	}{
		{"wait 1.5", Step{Verb: Wait, Leases: 1.5}, ""},
		{"wait .5", Step{Verb: Wait, Leases: 0.5}, "wait 0.5"},
		{"wait +2", Step{Verb: Wait, Leases: 2}, "wait 2"},
		{"wait 100", Step{Verb: Wait, Leases: MaxLeases}, ""},
		{"wait grant", Step{Verb: Wait, Until: Grant}, ""},
		{"Wait MESSAGE", Step{Verb: Wait, Until: Message}, "wait message"},
		{"wait failover", Step{Verb: Wait, Until: Failover}, ""},
		{" A\tAcquire\u00a0", Step{Who: "a", Verb: Acquire}, "a acquire"},
		{"a acquire Orders/7", Step{Who: "a", Verb: Acquire, Key: "Orders/7"}, ""},
		{`a acquire "two  words\n"`, Step{Who: "a", Verb: Acquire, Key: "two  words\n"}, ""},
		{`a acquire 'c:\ "d"'`, Step{Who: "a", Verb: Acquire, Key: `c:\ "d"`}, `a acquire "c:\\ \"d\""`},
		{`a acquire it's`, Step{Who: "a", Verb: Acquire, Key: "it's"}, `a acquire "it's"`},
		{"a acquire \x1b[2J", Step{Who: "a", Verb: Acquire, Key: "\x1b[2J"}, `a acquire "\x1b[2J"`},
		{"c cancel", Step{Who: "c", Verb: Cancel}, ""},
		{"c cancel reply", Step{Who: "c", Verb: Cancel, Way: In, Nth: 1}, "c cancel reply 1"},
		{"z hold 3", Step{Who: "z", Verb: Hold, Leases: 3}, ""},
		{"a clock -2", Step{Who: "a", Verb: Clock, Leases: -2}, ""},
		{"a clock 100000", Step{Who: "a", Verb: Clock, Leases: MaxClockStep}, "a clock +100000"},
		{"a cut", Step{Who: "a", Verb: Cut}, ""},
		{"a cut requests", Step{Who: "a", Verb: Cut, Way: Out}, ""},
		{"a cut replies", Step{Who: "a", Verb: Cut, Way: In}, ""},
		{"a drop request 100", Step{Who: "a", Verb: Drop, Way: Out, Nth: MaxNth}, ""},
		{"a stall request", Step{Who: "a", Verb: Stall, Way: Out, Nth: 1}, "a stall request 1"},
		{"a blackhole reply 2", Step{Who: "a", Verb: Blackhole, Way: In, Nth: 2}, ""},
		{"a slow 0.1", Step{Who: "a", Verb: Slow, Leases: 0.1}, ""},
		{"a slow reply 2 1.2", Step{Who: "a", Verb: Slow, Way: In, Nth: 2, Leases: 1.2}, ""},
		{"crowd acquire 7", Step{Who: Crowd, Verb: Acquire, Key: "7"}, ""},
		{"majority partition", Step{Who: Majority, Verb: Partition}, ""},
		{"leader partition in", Step{Who: Leader, Verb: Partition, Way: In}, ""},
		{"minority partition out", Step{Who: Minority, Verb: Partition, Way: Out}, ""},
		{"follower clock +0.5", Step{Who: Follower, Verb: Clock, Leases: 0.5}, ""},
		{"servers flush-scripts", Step{Who: Servers, Verb: FlushScripts}, ""},
	} {
		got, err := ParseStep(test.line)
		if err != nil || got != test.want {
			t.Errorf("%q: got %#v, %v; want %#v", test.line, got, err, test.want)
		}
		if test.printed == "" {
			test.printed = test.line
		}
		if printed := test.want.String(); printed != test.printed {
			t.Errorf("%q is printed as %q, want %q", test.line, printed, test.printed)
		}
	}
}

func TestBadStepsAreExplained(t *testing.T) {
	for line, want := range map[string]string{
		" ":                      "the step is empty",
		"a acquir":               `unknown word "acquir"; the nearest is "acquire"`,
		"leadr pause":            `the nearest is "leader"`,
		"LEADR kill":             `unknown word "LEADR"; the nearest is "leader"`,
		"wiat 1":                 `the nearest is "wait"`,
		"crwd acquire":           `the nearest is "crowd"`,
		"server heal":            `the nearest is "servers"`,
		"alice acquire":          "clients are named by one letter",
		"alice freeze":           "clients are named by one letter",
		"1 acquire":              "clients are named by one letter",
		"é acquire":              "clients are named by one letter",
		"acquire a":              "a step begins with who takes it, and acquire is for a client or crowd",
		"servers":                "servers needs a verb: bridge, slow, flush-scripts, compact, wrap-sequence or heal",
		"a pause":                "pause is for leader, follower, minority or majority; a can acquire, release,",
		"leader heal":            "heal is for a client or servers; leader can pause, kill, partition or clock",
		"majority clock +1":      "clock is for a client, leader, follower or minority",
		"a wait 1":               "wait stands first",
		"servers flush":          `unknown word "flush"; the nearest is "flush-scripts"`,
		"follower partition in":  `unexpected word "in"; write "follower partition"`,
		"leader partition inn":   `the nearest is "in"`,
		"a drop requests 1":      `the nearest is "request"`,
		"a drop replies":         `the nearest is "reply"`,
		"a cut request":          `the nearest is "requests"`,
		"a cut requests 1":       `unexpected word "1"; write "a cut" or "a cut requests|replies"`,
		"a drop":                 `a word is missing; write "a drop request|reply" or "a drop request|reply N"`,
		"a slow reply 1":         `a word is missing; write "a slow request|reply N L"`,
		"a slow reply 0.5":       `a whole number from 1 to 100, not "0.5"`,
		"a drop reply 0":         "from 1 to 100",
		"a drop reply 101":       "from 1 to 100",
		"a release now":          `unexpected word "now"; write "a release"`,
		"wait":                   `write "wait L" or "wait grant|message|failover"`,
		"wait grnt":              `the nearest is "grant"`,
		"a hold long":            `unexpected word "long"; write "a hold L"`,
		"wait 0":                 "more than 0",
		"wait -1":                "more than 0",
		"wait 100.1":             "at most 100 leases",
		"a slow reply 1 101":     "at most 100 leases",
		"wait NaN":               `"NaN" is not a number of leases`,
		"wait inf":               `"inf" is not a number of leases`,
		"a clock -Inf":           `"-Inf" is not a number of leases`,
		"wait 0x1p1":             "is not a number of leases",
		"wait 1,5":               `"1,5" is not a number of leases; write one such as 2 or 1.5`,
		"wait 2s":                "times are in leases",
		"wait 2 s":               "times are in leases",
		"a clock +500ms":         "times are in leases",
		"a clock -0":             "more than 0",
		"a clock -100001":        "at most 100000 leases",
		"a acquire two words":    "a key with spaces needs quotes",
		`a acquire "two words`:   "a quote is not closed",
		`a acquire '`:            "a quote is not closed",
		"a acquire “key”":        "curly quotes",
		`a acquire ""`:           "the key is empty",
		`a acquire "c:\windows"`: "bad escape",
		`a acquire "\xff"`:       "not UTF-8",
		"a acquire \"\xff\"":     "not UTF-8",

		"wait " + strings.Repeat("9", 400):                "at most 100 leases",
		"a acquire " + strings.Repeat("k", MaxKeyBytes+1): "at most 1000 bytes",
	} {
		_, err := ParseStep(line)
		wantError(t, line, err, want)
	}
}

func wantError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.80q: got %v, want an error with %q", input, err, want)
	}
}
