package secret

import "testing"

func TestEveryLikelyFormIsBlanked(t *testing.T) {
	for password, forms := range map[string][]string{
		"a b$/":  {"a b$/", "a+b%24%2F", "a%20b%24%2F", "a%20b%24%2f", "a%20b$%2F", `a b\$/`},
		`é😀"<`:   {`é😀\"<`, `é😀\"\u003c`, `\u00e9\ud83d\ude00\"<`, `\u00e9\U0001f600\"<`},
		"it's$1": {`it\'s\$1`, `it'\''s$1`, `it's\$1`},
	} {
		for _, form := range forms {
			if got := Blanker("", password).Replace("[" + form + "]"); got != "[***]" {
				t.Errorf("%s shows as %s", password, got)
			}
		}
	}
}

func TestBlankURLs(t *testing.T) {
	for text, want := range map[string]string{
		"open redis://me:p@ss/1@host:1: no": "open redis://me:***@host:1: no",
		"redis://:pw@a and zk://b:2181":     "redis://:***@a and zk://b:2181",
		"SCHEME://[USER:PASSWORD@]HOST":     "SCHEME://[USER:PASSWORD@]HOST",
		"postgres://me@db:5432 me@mail":     "postgres://me@db:5432 me@mail",
	} {
		if got := BlankURLs(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
