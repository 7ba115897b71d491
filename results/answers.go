package results

import (
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Answer is what a run that was asked a question has to say of one lock.
type Answer struct {
	Lock    string
	Verdict checker.Verdict
	// Capacity and Search are nil if they were not made.
	Capacity, Search *Trial
	Outages          []*Trial
	// Gaps are those of Assessed.
	Gaps []string

	trials []*Trial
}

// Exhibit is a table, with what explains its columns and its odd cells.
type Exhibit struct {
	words.Grid
	Legend  string
	Remarks []string
}

// IsAnswer says whether the run is one of bench capacity, outage or assess.
func (s *Summary) IsAnswer() bool { return len(s.Assessed)+len(s.Capacities())+len(s.Outages()) > 0 }

// miss fails a trial for a reason that is no check's.
func (t *Trial) miss(reason string) { t.Verdict, t.Missed = checker.Fail, append(t.Missed, reason) }

// doubt keeps a trial from being a pass.
func (t *Trial) doubt(reason string) {
	t.Verdict, t.Doubts = Worse(t.Verdict, checker.Inconclusive), append(slices.Clip(t.Doubts), reason)
}

// Answers has one for each lock, the assessed ones first.
func (s *Summary) Answers() (answers []Answer) {
	for _, a := range s.Assessed {
		answers = append(answers, Answer{Lock: a.Lock, Gaps: a.Gaps})
	}
	for _, t := range s.all() {
		i := slices.IndexFunc(answers, func(a Answer) bool { return a.Lock == t.Lock() })
		if i < 0 {
			i, answers = len(answers), append(answers, Answer{Lock: t.Lock()})
		}
		answers[i].add(t)
	}
	for i, a := range answers {
		answers[i].Verdict = Row(a.trials).Verdict()
		// Where a series of outages ended early, more of the last lock's may have been to come.
		if len(a.Gaps) > 0 || s.Error != "" && i == len(answers)-1 && len(s.Assessed)+len(s.Capacities()) == 0 {
			answers[i].Verdict = Worse(answers[i].Verdict, checker.Inconclusive)
		}
	}
	return answers
}

func (a *Answer) add(t *Trial) {
	switch a.trials = append(a.trials, t); {
	case t.Curve != nil:
		a.Capacity = t
	case t.Outage != nil:
		a.Outages = append(a.Outages, t)
	case t.IsSearch():
		a.Search = t
	}
}

// Sentence gives the lock's figures, each against what was asked, and what it violated.
func (a Answer) Sentence() string {
	var clauses, violated []string
	if a.Capacity != nil {
		clauses = append(clauses, a.Capacity.load())
	}
	if len(a.Outages) > 0 {
		worst := slices.MaxFunc(a.Outages, func(x, y *Trial) int { return slices.Compare(x.severity(), y.severity()) })
		clauses = append(clauses, worst.downtime())
	}
	for _, t := range a.trials {
		violated = appendNew(violated, t.Checked(checker.Fail)...)
	}
	switch {
	case len(violated) > 0:
		clauses = append(clauses, "violated "+words.List(slices.Sorted(slices.Values(violated))))
	case len(a.Gaps) > 0:
		clauses = append(clauses, "did not earn a pass: "+words.List(a.Gaps))
	case a.Search != nil && a.Search.Search.CutShort():
		clauses = append(clauses, "did not earn a pass: the search for bugs was cut short")
	case a.Verdict == checker.Fail:
		clauses = append(clauses, "so falls short of what was asked")
	case a.Verdict == checker.Inconclusive:
		clauses = append(clauses, "did not earn a pass")
	case a.Search != nil:
		clauses = append(clauses, "passed a search for bugs of "+words.Plural(a.Search.Scripts, "script"))
	default:
		clauses = append(clauses, "passed its checks")
	}
	last := len(clauses) - 1
	if last > 0 {
		clauses[last] = "and " + clauses[last]
	}
	return a.Lock + " " + strings.Join(clauses, ", ") + "."
}

// answerSentence is that of a lone lock, or else says which passed.
func (s *Summary) answerSentence() string {
	answers := s.Answers()
	if len(answers) == 1 {
		return answers[0].Sentence()
	}
	locks := map[checker.Verdict][]string{}
	var stayDown []string
	for _, a := range answers {
		locks[a.Verdict] = append(locks[a.Verdict], a.Lock)
		if a.Verdict == checker.Pass && a.StaysDown() {
			stayDown = append(stayDown, a.Lock)
		}
	}
	var parts []string
	say := func(verdict checker.Verdict, what string) {
		if len(locks[verdict]) > 0 {
			parts = append(parts, words.List(locks[verdict])+" "+what)
		}
	}
	say(checker.Fail, "failed")
	say(checker.Inconclusive, "did not earn a pass")
	say(checker.Pass, "passed")
	if len(stayDown) > 0 {
		return strings.Join(parts, "; ") + ". But " + words.List(stayDown) + " stayed down until a fault was healed."
	}
	return strings.Join(parts, "; ") + "."
}

// StaysDown says that in some try the lock did not recover by itself. That breaks no rule,
// but a pass must not read as if it had.
func (a Answer) StaysDown() bool {
	return slices.ContainsFunc(a.Outages, func(t *Trial) bool { return t.Outage.UntilHealed > 0 })
}

// AnswerSentences has that of each lock, unless the summary's own says it all.
func (s *Summary) AnswerSentences() (sentences []string) {
	if answers := s.Answers(); len(answers) > 1 {
		for _, a := range answers {
			sentences = append(sentences, a.Sentence())
		}
	}
	return sentences
}

// Exhibits are those of the tables of answers that have rows.
func (s *Summary) Exhibits() []Exhibit {
	return slices.DeleteFunc([]Exhibit{s.CapacityTable(), s.OutageTable(), s.SearchTable()}, func(e Exhibit) bool { return len(e.Rows) == 0 })
}

// AnswerNotes says what each lock ran on, and what to bear in mind.
func (s *Summary) AnswerNotes() []string {
	return append(s.Setups(), s.byLock(false, func(t *Trial) []string { return t.Notes })...)
}

func writeAnswers(page *words.Page, s *Summary) {
	if len(s.Assessed) == 0 { // an assessment has too much else to say
		for _, table := range s.CurveTables() {
			page.Gap()
			page.Grid(table)
		}
	}
	for _, e := range s.Exhibits() {
		page.Gap()
		page.Grid(e.Grid)
		page.Gap()
		page.Paragraph("faint", "", e.Legend)
		writeLines(page, e.Remarks)
	}
	writeLines(page, s.AnswerNotes())
	for _, t := range s.all() {
		if !t.IsSearch() {
			writeFindings(page, t, "")
		}
	}
	for _, a := range s.Answers() {
		for _, c := range a.Cases() {
			writeBriefly(page, c)
		}
	}
	writeLines(page, s.AnswerSentences())
}
