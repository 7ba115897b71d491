package rig

import (
	"strings"
	"testing"
	"unicode/utf8"

	"lockbench/internal/secret"
)

func TestAValueIsShortValidAndHasNoPartOfASecret(t *testing.T) {
	s := &Site{Layout: Layout{Secrets: secret.Inherited()}}
	s.Secrets.Add("hunter2hunter2")
	got := s.clip("\xff\xfe"+strings.Repeat("é", 90)+" hunter2hunter2 "+strings.Repeat("x", 1<<20), longestValue)
	if !utf8.ValidString(got) || utf8.RuneCountInString(got) != longestValue || strings.Contains(got, "hun") {
		t.Errorf("got %q", got)
	}
}

func TestOnlyClientsThatStayOpenPileUp(t *testing.T) {
	var u unclosed
	ended, never := make(chan struct{}), make(chan struct{})
	close(ended)
	for range mostUnclosed {
		if u.add(ended) != nil || u.add(never) != nil {
			t.Fatal("the run ended within the limit")
		}
	}
	if u.add(never) == nil {
		t.Error("there is no limit")
	}
}
