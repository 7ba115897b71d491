package results

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// driverOutput matches from where an error begins to quote what a broken driver printed.
var driverOutput = regexp.MustCompile(`(?s)(the driver is broken: .*?)(: \\?"|(\n|\\n)the end of its).*`)

// Public returns a copy for pages that others will read. No pattern knows every
// secret, so it has none of the drivers' arguments: not in the command, and not
// where an error repeats them.
func (s *Summary) Public() *Summary {
	public := *s
	var arguments words.Arguments
	public.Command = publicCommand(s.Command, &arguments)
	hide := func(text string) string {
		return arguments.Hide(driverOutput.ReplaceAllString(text, "$1; what it printed is left out here"))
	}
	public.Error, public.Trials = hide(s.Error), slices.Clone(s.Trials)
	for i := range public.Trials {
		public.Trials[i].rewrite(hide)
		public.Trials[i].rewriteSearch(hide, func(command string) string { return publicCommand(command, &arguments) })
	}
	return &public
}

func publicCommand(command string, arguments *words.Arguments) string {
	elsewhere := " # scenario.yaml has the whole commands"
	if strings.HasPrefix(command, "bench ") && !strings.HasPrefix(command, "bench run ") {
		elsewhere = " # " + SummaryFile + " has the whole commands"
	}
	if test, rest, found := strings.Cut(command, " -args "); found && isGoTest(command) {
		arguments.Take("test " + rest)
		return test + " -args …"
	}
	if !strings.Contains(command, "--driver") && !strings.Contains(command, "--variant") {
		return command
	}
	all, err := shellquote.Split(command)
	if err != nil {
		return ""
	}
	for i := 1; i < len(all); i++ {
		switch all[i-1] {
		case "--driver":
			all[i] = strings.TrimSpace(arguments.Take(all[i]) + " …")
		case "--variant":
			name, line, _ := strings.Cut(all[i], "=")
			arguments.Take(line)
			all[i] = name + "=…"
		}
	}
	return shellquote.Join(all...) + elsewhere
}

// rewrite changes each text that may quote an error, and none that another Trial shares.
func (t *Trial) rewrite(change func(string) string) {
	t.Report, t.Notes = rewriteReport(t.Report, change), rewriteEach(t.Notes, change)
	t.Faults, t.Played = slices.Clone(t.Faults), slices.Clone(t.Played)
	for i := range t.Faults {
		t.Faults[i].Error = change(t.Faults[i].Error)
	}
	for i, p := range t.Played {
		t.Played[i].Shown = p.Shown.rewritten(change)
	}
}

// rewriteSearch does the same for the findings and doubts of a search, and changes their commands.
func (t *Trial) rewriteSearch(change, changeCommand func(string) string) {
	if !t.IsSearch() {
		return
	}
	rewritten := func(e Evidence) Evidence {
		return Evidence{e.Lines, changeCommand(e.Command), e.Shown.rewritten(change)}
	}
	t.Failures, t.Search = slices.Clone(t.Failures), new(*t.Search)
	for i, f := range t.Failures {
		d := f.diagnosis()
		d.Cause, d.Fix, d.Evidence = change(d.Cause), change(d.Fix), rewritten(d.Evidence)
		t.Failures[i].Diagnosis = &d
	}
	t.Search.Doubts = slices.Clone(t.Search.Doubts)
	for i, d := range t.Search.Doubts {
		t.Search.Doubts[i] = Doubt{change(d.Text), d.Script, rewritten(d.Evidence)}
	}
}

func (p *Play) rewritten(change func(string) string) *Play {
	if p == nil {
		return nil
	}
	return &Play{rewriteReport(p.Report, change), p.History, rewriteEach(p.Diagram, change), rewriteHang(p.Hang, change)}
}

func rewriteReport(r checker.Report, change func(string) string) checker.Report {
	r.Doubts, r.Checks = rewriteEach(r.Doubts, change), maps.Clone(r.Checks)
	for name, check := range r.Checks {
		check.Reason, check.Witnesses = change(check.Reason), slices.Clone(check.Witnesses)
		for i := range check.Witnesses {
			witness := &check.Witnesses[i]
			witness.Summary, witness.Lines = change(witness.Summary), rewriteEach(witness.Lines, change)
		}
		r.Checks[name] = check
	}
	return r
}

func rewriteEach(texts []string, change func(string) string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = change(text)
	}
	return texts
}
