package main

import (
	"slices"
	"strings"
	"testing"
)

func TestTheShellIsOfferedNames(t *testing.T) {
	for typed, want := range map[string]string{
		"run --recipe zk":       "zk-herd",
		"run --recipe zk,red":   "zk,redlock",
		"run --nemesis pa":      "partition",
		"run --backend z":       "zookeeper",
		"driver --recipe redis": "redis-fenced",
	} {
		offers := strings.Fields(benchSays(t, 0, "", append([]string{"__complete"}, strings.Fields(typed)...)...))
		if !slices.Contains(offers, want) {
			t.Errorf("%s: %s is not among %v", typed, want, offers)
		}
	}
	benchSays(t, 0, "__start_bench bench", "completion", "bash")
}
