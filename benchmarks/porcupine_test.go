package benchmarks

import (
	"errors"
	"io"
	"os"
	"os/exec"

	"github.com/anishathalye/porcupine"

	"lockbench/history"
)

// plainHistory makes this binary check a file with Porcupine alone.
const plainHistory = "LOCKBENCH_BENCHMARK_HISTORY"

func plainPorcupine(path string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), plainHistory+"="+path)
	return cmd
}

// checkPlainly gives Porcupine a mutex's whole calls, with the benefit of our
// reader and the leanest of models. It returns the exit code of its verdict.
func checkPlainly(path string) int {
	type step struct{ from, to int } // the owner, counted from 1
	var calls []porcupine.Operation
	invoked := map[int]int64{}
	reader := must(history.Open([]string{path}, history.OpenOptions{}))
	for events, err := reader.Next(); !errors.Is(err, io.EOF); events, err = reader.Next() {
		for _, e := range must(events, err) {
			switch {
			case e.Type == history.Invoke:
				invoked[e.Worker] = e.Time
			case e.Op == history.Acquire:
				calls = append(calls, porcupine.Operation{Input: step{to: e.Worker + 1}, Call: invoked[e.Worker], Return: e.Time})
			case e.Op == history.Release:
				calls = append(calls, porcupine.Operation{Input: step{from: e.Worker + 1}, Call: invoked[e.Worker], Return: e.Time})
			}
		}
	}
	if porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return 0 },
		Step: func(owner, input, _ any) (bool, any) { return owner == input.(step).from, input.(step).to },
	}, calls) {
		return 0
	}
	return 1
}
