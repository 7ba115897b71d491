package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Finding is a violation or a doubt, in words.
type Finding struct {
	// Verdict is what the finding makes of its trial: Pass for a violation of a
	// check that does not gate.
	Verdict   checker.Verdict
	Text      string
	Witnesses []checker.Witness
}

// Findings lists a trial's violations, then its doubts.
func (t *Trial) Findings() []Finding {
	var violations, doubts []Finding
	for _, name := range slices.Sorted(maps.Keys(t.Checks)) {
		check := t.Checks[name]
		switch {
		case check.Verdict == checker.Fail && check.Gates:
			text := fmt.Sprintf("%s failed, with %s.", name, words.Plural(max(check.Violations, 1), "violation"))
			violations = append(violations, Finding{checker.Fail, text, check.Witnesses})
		case check.Verdict == checker.Fail && name != checker.Fairness: // Unfairness is in the table.
			text := fmt.Sprintf("%s failed, with %s, but does not gate.", name, words.Plural(max(check.Violations, 1), "violation"))
			violations = append(violations, Finding{checker.Pass, text, check.Witnesses})
		case check.Verdict == checker.Inconclusive && check.Gates && !t.doubts(check.Reason):
			doubts = append(doubts, Finding{checker.Inconclusive, name + " is inconclusive: " + words.Sentence(check.Reason), check.Witnesses})
		}
	}
	for _, missed := range t.Missed {
		violations = append(violations, Finding{Verdict: checker.Fail, Text: words.Sentence(missed)})
	}
	for _, doubt := range t.Doubts {
		doubts = append(doubts, Finding{Verdict: checker.Inconclusive, Text: words.Sentence(doubt)})
	}
	return append(violations, doubts...)
}

// doubts reports whether one of the trial's doubts gives the reason already.
func (t *Trial) doubts(reason string) bool {
	return slices.ContainsFunc(t.Doubts, func(doubt string) bool { return strings.Contains(doubt, reason) })
}

// Checked names the trial's checks that gate and have the given verdict.
func (t *Trial) Checked(verdict checker.Verdict) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.Checks)), func(name string) bool {
		return !t.Checks[name].Gates || t.Checks[name].Verdict != verdict
	})
}

// Sentence gives the reason for the verdict, to follow a word such as "PASS:".
func (s *Summary) Sentence() string {
	s.settle()
	var reason string
	switch {
	case s.IsAnswer():
		reason = s.answerSentence()
	case s.Verdict == checker.Pass:
		return strings.TrimSpace(s.passSentence() + " " + s.Shortfall())
	case s.Verdict == checker.Fail:
		reason = s.blame(checker.Fail, func(t *Trial) string {
			violated := words.List(t.Checked(checker.Fail)) + t.failedPlays() + t.failedFindings()
			return strings.TrimSpace(t.Name() + " violated " + violated)
		}) + "."
	case len(s.Trials) == 0:
		reason = "no trial ran to its end."
	default:
		reason = "no violation was found"
		if slices.ContainsFunc(s.Searches(), func(t *Trial) bool { return len(t.Failures) > 0 }) {
			reason = "no finding fails the run"
		}
		if doubted := s.blame(checker.Inconclusive, (*Trial).Name); doubted != "" {
			reason += ", but " + doubted + " did not earn a pass"
		}
		reason += "."
	}
	if s.Error != "" {
		reason += " The run did not finish: " + words.Sentence(s.Error)
	}
	return reason
}

// blame describes the first few of the trials that have a verdict.
func (s *Summary) blame(verdict checker.Verdict, describe func(*Trial) string) string {
	const most = 3
	var blamed []string
	for _, t := range s.all() {
		if t.Verdict == verdict {
			blamed = appendNew(blamed, describe(t))
		}
	}
	if len(blamed) > most {
		blamed = append(blamed[:most], fmt.Sprint(len(blamed)-most, " more"))
	}
	return words.List(blamed)
}

// passSentence claims only the checks that passed in every trial.
func (s *Summary) passSentence() string {
	held, confirmed := s.Trials[0].Checked(checker.Pass), 0
	for _, t := range s.all() {
		held = slices.DeleteFunc(held, func(name string) bool {
			return t.Checks[name].Verdict != checker.Pass || t.accepts(name)
		})
		for _, c := range t.Coverage {
			confirmed += c.Confirmed
		}
	}
	claim := "no check that gates failed"
	if len(held) > 0 {
		claim = words.List(held) + " held"
	} else if s.IsSearch() {
		claim = "nothing new was found"
	}
	if s.IsSearch() {
		return claim + s.scriptsSearched()
	}
	if s.IsReplay() {
		return claim + s.playsMade()
	}
	if len(s.Trials) > 1 {
		claim += " in " + words.Plural(len(s.Trials), "trial")
	}
	if confirmed == 0 {
		return claim + ", with no faults."
	}
	return claim + ", under " + words.Plural(confirmed, "confirmed fault") + "."
}

// Shortfall says which lock fell furthest behind an open loop, if any did. That
// breaks no rule, but a pass must not read as if the lock could take the load.
func (s *Summary) Shortfall() string {
	behind := slices.DeleteFunc(s.all(), func(t *Trial) bool { return !t.FellBehind() })
	if len(behind) == 0 {
		return ""
	}
	t := slices.MinFunc(behind, func(a, b *Trial) int { return cmp.Compare(a.Fair().Throughput, b.Fair().Throughput) })
	text := fmt.Sprintf("But %s did not keep up: it served %s of %s requests a second",
		t.Name(), words.Number(t.Fair().Throughput), words.Number(t.Load.Rate))
	if p99 := P99.Of(t); p99 != nil {
		text += ", at a p99 of " + words.Duration(*p99)
	}
	if len(behind) > 1 {
		text += fmt.Sprintf(", the least of %d trials that fell behind", len(behind))
	}
	return text + "."
}
