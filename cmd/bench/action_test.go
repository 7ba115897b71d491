package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"lockbench/internal/testbed"
)

// act plays the step of action.yml that judges, as GitHub would, in an empty folder.
// The step must end with the exit code, and say the text.
func act(t *testing.T, inputs map[string]string, code int, text string) (dir string) {
	t.Helper()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				ID, Run string
				Env     map[string]string
			}
		}
	}
	content, err := os.ReadFile("../../action.yml")
	must(t, err)
	must(t, yaml.Unmarshal(content, &action))
	dir, home := t.TempDir(), t.TempDir()
	must(t, os.CopyFS(filepath.Join(home, "scripts"), os.DirFS("../../scripts")))
	must(t, os.Mkdir(filepath.Join(home, "bin"), 0o755))
	must(t, os.Symlink(self(t), filepath.Join(home, "bin", "bench")))

	cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), asBench+"=1", "GORACE=atexit_sleep_ms=0",
		"GITHUB_ACTION_PATH="+home, "RUNNER_TEMP="+dir, "GITHUB_OUTPUT=output", "GITHUB_STEP_SUMMARY=step.md")
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("an expression is spliced into %q", step.Run)
		}
		if step.ID != "run" {
			continue
		}
		cmd.Args = append(cmd.Args, step.Run)
		for variable, expression := range step.Env {
			name := regexp.MustCompile(`inputs\.(\S+)`).FindStringSubmatch(expression)[1]
			cmd.Env = append(cmd.Env, variable+"="+cmp.Or(inputs[name], action.Inputs[name].Default))
		}
	}
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code || !strings.Contains(string(output), text) {
		t.Fatalf("%q: exit code %d, want %d and %q in:\n%s", inputs, got, code, text, output)
	}
	return dir
}

func TestTheActionsInputsStayText(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	const odd = `x"; touch ran; '$(touch ran)' *`
	for text, inputs := range map[string]map[string]string{
		"name the lock":         {"backend": "redis"},
		"verify or gate":        {"command": odd},
		"give both":             {"command": "gate", "driver": "true"},
		"is one flag":           {"recipe": "memory", "flags": odd},
		"judge nothing":         {"recipe": "memory", "flags": "--help"},
		"--lease: it takes":     {"recipe": "memory", "flags": "\r\n --lease " + odd + "\r\n"},
		"open --help":           {"scenario": "--help"},
		"open " + odd:           {"scenario": odd},
		`touch ran; '$(touch r`: {"command": "gate", "driver": "true", "base-driver": "true", "backend": odd},
	} {
		dir := act(t, inputs, exitCouldNotRun, text)
		fileSays(t, filepath.Join(dir, "output"), "verdict=error")
		fileSays(t, filepath.Join(dir, "step.md"), "COULD NOT RUN")
		if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
			t.Errorf("%q ran as a command", inputs)
		}
	}
}

func TestTheActionsGateEndsAsTheComparisonDoes(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	const driver = "bench driver --recipe redis-fenced"
	dir := act(t, map[string]string{
		"command": "gate", "backend": "redis", "driver": driver, "base-driver": driver,
		"flags": "--repeat 1\n--duration=300ms\n--warmup 0s",
	}, 3, "too few repeats")
	fileSays(t, filepath.Join(dir, "output"), "verdict=inconclusive")
	fileSays(t, filepath.Join(dir, "step.md"), "new against old: INCONCLUSIVE")
	if reports, _ := filepath.Glob(filepath.Join(dir, "lockbench.*", "report.html")); len(reports) != 1 {
		t.Errorf("reports: %v", reports)
	}
}
