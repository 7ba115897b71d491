package report

import (
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/internal/words"
)

// answersPage sets locks side by side. Each keeps its style, which is its place in Locks.
type answersPage struct {
	*results.Summary
	Headline, Tone, Reason string
	Locks                  []lockCard
	Curves                 *chart
	Faults                 []faultSection
	Findings               []findings
}

type lockCard struct {
	results.Answer
	Style int
	Facts []fact
	// Details links the page of its search for bugs.
	Details [][2]string
}

// fact is one answer about a lock. Its verdict is the class that colours it.
type fact struct {
	Name, Value, Detail string
	Verdict             checker.Verdict
}

// faultSection has the worst try of one fault on each lock.
type faultSection struct {
	Title  string
	Charts []*chart
}

func writeAnswersHTML(w io.Writer, dir string, s *results.Summary) error {
	p := answersPage{Summary: s, Reason: s.Sentence(), Curves: curvesChart(s.Answers())}
	answers := s.Answers()
	p.Headline, p.Tone = headline(s, answers)
	for i, a := range answers {
		card := lockCard{Answer: a, Style: i % styles}
		if a.Capacity != nil {
			card.Facts = append(card.Facts, capacityFact(a.Capacity))
		}
		for _, t := range a.Outages {
			card.Facts = append(card.Facts, outageFact(t))
			p.addTry(t.Outage.Title(), tryChart(dir, t, card.Style))
		}
		if len(s.Assessed) > 0 {
			card.addSearch(dir)
		}
		p.Locks = append(p.Locks, card)
	}
	for i := range s.Trials {
		t := &s.Trials[i]
		if list := findingsOf(t.Findings(), t.Faults); len(list) > 0 && !t.IsSearch() {
			for i := range list { // one witness tells the story
				list[i].Shown = list[i].Shown[:min(len(list[i].Shown), 1)]
			}
			p.Findings = append(p.Findings, findings{Title: t.Name(), List: list})
		}
	}
	return render(w, "answers.html", s.Phrase, p)
}

// headline is the verdict, unless it is a choice among locks that has some to choose from.
func headline(s *results.Summary, answers []results.Answer) (text, tone string) {
	passed := len(slices.DeleteFunc(slices.Clone(answers), func(a results.Answer) bool { return a.Verdict != checker.Pass }))
	if passed > 0 && passed < len(answers) {
		return fmt.Sprintf("%d of %d locks passed", passed, len(answers)), "behind"
	}
	return string(s.Verdict), string(s.Verdict)
}

func (c *lockCard) addSearch(dir string) {
	f := fact{Name: "Search for bugs", Verdict: checker.Inconclusive}
	if f.Value, f.Detail = c.SearchCells(); c.Search != nil {
		f.Verdict, c.Details = c.Search.Verdict, links(dir, path.Join(path.Dir(c.Search.Dir), HTMLFile))
	}
	c.Facts = slices.Insert(c.Facts, 0, f)
}

func capacityFact(t *results.Trial) fact {
	f := fact{
		Name:  fmt.Sprint("Locks a second, p99 ", time.Duration(t.Curve.TargetNS)),
		Value: t.CapacityCell(), Detail: t.Curve.Interval(), Verdict: t.Verdict,
	}
	if t.Curve.Needed > 0 {
		f.Detail += fmt.Sprintf("; %g needed", t.Curve.Needed)
	}
	if t.Curve.Limit != "" && t.Curve.Limit != results.LockLimit {
		f.Detail += "; limited by the " + string(t.Curve.Limit)
	}
	return f
}

func outageFact(t *results.Trial) fact {
	median, worst := t.OutageCells()
	f := fact{Name: "Down with " + t.Outage.Title(), Value: worst, Detail: "safety: " + t.Safety(), Verdict: t.Verdict}
	if t.Verdict == checker.Pass && t.Outage.UntilHealed > 0 {
		f.Verdict = "behind"
	}
	if median != worst && median != words.Unmeasured {
		f.Detail = "at worst, median " + median + "; " + f.Detail
	}
	return f
}

func (p *answersPage) addTry(title string, c *chart) {
	if c == nil {
		return
	}
	i := slices.IndexFunc(p.Faults, func(f faultSection) bool { return f.Title == title })
	if i < 0 {
		i, p.Faults = len(p.Faults), append(p.Faults, faultSection{Title: title})
	}
	p.Faults[i].Charts = append(p.Faults[i].Charts, c)
}

// tryChart draws the grants around the worst try, with time counted from the start of its fault.
func tryChart(dir string, t *results.Trial, style int) *chart {
	f := t.Fault(t.Outage.Worst)
	data, err := results.LoadCharts(dir, t)
	if f == nil || err != nil || data.StepNS <= 0 {
		return nil
	}
	length := float64(f.EndNS - f.StartNS)
	x := linear(-length/8, length*9/8, durationTick)
	rate := series{name: t.Lock()}
	for i, slice := range data.Slices {
		// Level steps, since a slope between slices would make the gap look shorter than it is drawn.
		from := float64(data.StartNS + int64(i)*data.StepNS - f.StartNS)
		if until := from + float64(data.StepNS); until > x.low && from < x.high {
			y := float64(slice.Grants) * 1e9 / float64(data.StepNS)
			rate.points = append(rate.points, point{x: from, y: y}, point{x: until, y: y})
		}
	}
	_, fastest := extent([]series{rate})
	_, worst := t.OutageCells()
	c := (&chart{
		Title: t.Lock() + ": " + worst, X: x, Y: fromZero(fastest, numberTick),
		Bands:  []band{x.band(0, length, "fault", describe(*f))},
		Labels: []label{{x.at(0), 0, "fault: " + f.Label()}},
	}).draw([]series{rate})
	if c != nil {
		c.Lines[0].Style = style
	}
	return c
}

func writeAnswersMarkdown(doc *words.Markdown, s *results.Summary) {
	doc.List(s.AnswerSentences())
	for _, e := range s.Exhibits() {
		doc.Grid(e.Grid)
		doc.Paragraph(e.Legend)
		doc.List(e.Remarks)
	}
	for _, a := range s.Answers() {
		for _, c := range a.Cases() {
			doc.Heading(heading(c))
			doc.List(c.Advice)
			doc.Code(stepLines(s, c)...)
		}
	}
	doc.List(s.AnswerNotes())
}
