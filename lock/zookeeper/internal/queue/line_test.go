package queue

import (
	"errors"
	"testing"

	"lockbench/lock/zookeeper/internal/locker"
)

func TestAheadGoesByNumber(t *testing.T) {
	view := View{Names: []string{
		"a-lock-0000000009", "z-lock-0000000002", "m-lock-0000000010", "notes",
		"wrapped-lock--2147483648", "stuck-lock-2147483647",
	}}
	for name, want := range map[string]string{
		"z-lock-0000000002": "",
		"a-lock-0000000009": "z-lock-0000000002",
		"m-lock-0000000010": "a-lock-0000000009",
	} {
		if got, err := view.Ahead(name); got != want || err != nil {
			t.Errorf("ahead of %s: %q, %v; want %q", name, got, err, want)
		}
	}
	if _, err := view.Ahead("gone-lock-0000000001"); !errors.Is(err, locker.ErrRejoin) {
		t.Errorf("a node that is not in the line: %v", err)
	}
}

func TestOverflowedNumbersAreNeverServed(t *testing.T) {
	for _, name := range []string{"a-lock--2147483648", "a-lock--2147480000", "a-lock-2147483647"} {
		if n, _ := Number(name); n < Numbers {
			t.Errorf("%s has number %d", name, n)
		}
	}
}
