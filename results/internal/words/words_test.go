package words

import (
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for _, test := range [][2]string{
		{Number(0), "0"}, {Number(1), "1.00"}, {Number(9.996), "10.0"}, {Number(4312.4), "4312"}, {Number(999_600), "1.00M"},
		{Count(7), "7"}, {Count(12_345), "12.3k"},
		{Duration(999), "999ns"}, {Duration(999_700), "1.00ms"}, {Duration(-2.5e9), "-2.50s"},
		{Percent(0), "0%"}, {Percent(0.001), "<1%"},
		{List([]string{"a", "b", "c"}), "a, b and c"},
		{Printable("é\t\x1b'\n"), `é\t\x1b'\n`},
		{Escape("<b>a|b</b> [x](y) *z* @me"), `\<b\>a\|b\</b\> \[x\](y) \*z\* \@me`},
		{Escape("1. http://a www.b"), `1\. http\://a www\.b`},
		{Escape("a\n# b"), `a\\n\# b`},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestCodeCannotCloseItsFence(t *testing.T) {
	var doc Markdown
	doc.Code("````")
	if !strings.HasPrefix(doc.String(), "`````") {
		t.Errorf("got %q", doc.String())
	}
}
