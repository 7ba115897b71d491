package results

import (
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"lockbench/checker"
)

func TestRunsAtOnceNeverShareAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	var runs sync.WaitGroup
	var winners atomic.Int32
	for range 8 {
		runs.Go(func() {
			if _, err := NewFolder("out"); err == nil {
				winners.Add(1)
			}
			if _, err := NewFolder(""); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if folders, _ := filepath.Glob("runs/2*"); winners.Load() != 1 || len(folders) != 8 {
		t.Errorf("%d runs got the named folder, and the others are %v", winners.Load(), folders)
	}
	if s, err := Load("runs/latest"); err != nil || s.Verdict != checker.Inconclusive {
		t.Errorf("a run that has only begun reads as %+v, %v", s, err)
	}
}
