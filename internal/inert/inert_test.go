package inert

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestCommandsStayTextHoweverTheyAreWritten(t *testing.T) {
	for text, want := range map[string]string{
		"::error::a\n \t\u00a0::stop-commands::b\r::c": `:\u003aerror::a` + "\n \t\u00a0" + `:\u003astop-commands::b` + "\r" + `:\u003ac`,
		"a long line ###[error] ##VSO[b] ##teamcity[":  `a long line ###\u005berror] ##VSO\u005bb] ##teamcity\u005b`,
		"### [::1]:80 std::x ${a##*[}\n: :":            "### [::1]:80 std::x ${a##*[}\n: :",
	} {
		var out strings.Builder
		_, err := io.Copy(Writer(&out), iotest.OneByteReader(strings.NewReader(text)))
		if err != nil || out.String() != want || Text(text) != want {
			t.Errorf("%q becomes %q, or at once %q: %v", text, &out, Text(text), err)
		}
	}
}

func TestJSONKeepsItsValue(t *testing.T) {
	const text = "\n::error::a \\##[error]"
	encoded, _ := json.Marshal(text)
	var got string
	if err := json.Unmarshal([]byte(Text(string(encoded))), &got); err != nil || got != text {
		t.Errorf("got %q, %v", got, err)
	}
}
