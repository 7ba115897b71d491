package diagram

import (
	"fmt"
	"slices"
	"strings"

	"lockbench/history"
	"lockbench/results/internal/words"
	"lockbench/script"
)

// attention is how many messages in a row are drawn one by one.
const attention = 8

// link numbers a client's messages as a step that aims at them would: from the client's
// last step or, if an aim was waiting then, from that aim or the last message hit.
type link struct {
	// inUse is false during the opening handshake.
	inUse             bool
	requests, replies int
	aims              []script.Step
	// attention is how many more messages are news, and not routine.
	attention int
	// recent counts the requests of each kind since the last news.
	recent map[history.Message]int
	// lastAt is the time of the last message.
	lastAt int64
	// unanswered has the last request of each connection, and held the messages kept back.
	unanswered map[int]sent
	held       map[stream]sent
}

// stream is one way of a connection. It has at most one message held, as those behind are not read.
type stream struct {
	connection int
	reply      bool
}

// sent is a message that has been drawn.
type sent struct {
	row  *row
	time int64
}

func (l *link) begin(step script.Step) {
	if len(l.aims) == 0 {
		l.requests, l.replies = 0, 0
	}
	if l.attend(); step.Nth > 0 {
		l.aims = append(l.aims, step)
	} else if step.Verb == script.Heal {
		l.aims, l.requests, l.replies = nil, 0, 0
	}
}

func (l *link) attend() { l.inUse, l.attention, l.recent = true, attention, nil }
func (l *link) ignore() { l.attention = 0 }

// count returns a new message's number, and whether a step aimed at it.
func (l *link) count(reply bool) (number int, hit bool) {
	way, counter := script.Out, &l.requests
	if reply {
		way, counter = script.In, &l.replies
	}
	*counter++
	number = *counter
	if hit = len(l.aims) > 0 && l.aims[0].Way == way && l.aims[0].Nth == number; hit {
		l.aims, l.requests, l.replies = l.aims[1:], 0, 0
	}
	return number, hit
}

// arrow is a message, or a run of like ones.
type arrow struct {
	// reply says that it comes from the servers, and answered that a request had its reply.
	reply, answered bool
	fate            history.Fate
	// late is how long it had been held.
	late         int64
	names, nodes []string
	// first and last are the messages' numbers. The answer has its own, and may have a name.
	first, last, answer int
	answerName          string
}

func (d *drawing) message(c *client, m *history.Message) {
	l := c.link
	if !l.inUse || c.inCrowd() || d.quiet() {
		return
	}
	if l.held == nil {
		l.held, l.unanswered = map[stream]sent{}, map[int]sent{}
	}
	way := stream{m.Connection, m.Reply}
	var r *row
	if held, was := l.held[way]; was {
		delete(l.held, way)
		r = d.resolve(c, m, held)
	} else if number, hit := l.count(m.Reply); hit {
		l.attend()
		clear(d.folds)
		r = d.draw(c, m, number, "")
	} else if !d.answers(l, m, number) {
		r = d.draw(c, m, number, d.runOf(c, m))
	}
	switch l.lastAt = d.now; {
	case m.Fate == history.Held:
		l.held[way] = sent{r, d.now}
	case m.Reply || m.Fate == history.Dropped:
		delete(l.unanswered, m.Connection)
	default:
		l.unanswered[m.Connection] = sent{r, d.now}
	}
}

// resolve draws what became of a message that was held.
func (d *drawing) resolve(c *client, m *history.Message, held sent) *row {
	if held.row.count == 1 && d.isPrompt(held.time) && held.row == d.rows[len(d.rows)-1] && m.Fate == history.Dropped {
		held.row.arrow.fate = m.Fate
		return held.row
	}
	r := d.draw(c, m, 0, fmt.Sprint("late ", m.Reply, m.Fate))
	r.arrow.late = max(r.arrow.late, d.now-held.time, 1)
	if m.Fate == "" && r.count == 1 {
		c.link.attend()
	}
	return r
}

// answers joins a reply to its request, if it came promptly or both are routine.
func (d *drawing) answers(l *link, m *history.Message, number int) bool {
	request, open := l.unanswered[m.Connection]
	if !m.Reply || m.Fate != "" || !open {
		return false
	}
	if !d.isPrompt(request.time) && request.row != d.folds[fold{request.row.column, routine}] {
		return false
	}
	a := request.row.arrow
	a.answered, a.answer, a.answerName = true, number, m.Name
	return true
}

const routine, notice = "routine", "notice"

// runOf names the run that a message belongs to, or nothing if it is news.
func (d *drawing) runOf(c *client, m *history.Message) string {
	l := c.link
	switch {
	case m.Fate != "":
		return fmt.Sprint(m.Reply, m.Fate)
	case m.Name == "ping":
	case d.polls(l, m):
		l.ignore()
	case m.Reply && m.Name != "": // the servers wake the client
		if d.folds[fold{c.column, notice}] == nil {
			l.attend()
		}
		return notice
	case l.attention > 0:
		l.attention--
		return ""
	}
	if m.Reply {
		return "replies"
	}
	return routine
}

// polls says whether a request repeats another after a silence, or for the fourth time.
func (d *drawing) polls(l *link, m *history.Message) bool {
	if m.Reply || l.attention == 0 {
		return false
	}
	if l.recent == nil {
		l.recent = map[history.Message]int{}
	}
	l.recent[*m]++
	return l.recent[*m] > 1 && !d.isPrompt(l.lastAt) || l.recent[*m] > 4 && m.Name != ""
}

// draw gives a message a row, or adds it to the row of its run.
func (d *drawing) draw(c *client, m *history.Message, number int, run string) *row {
	kind := fold{c.column, run}
	r := d.folds[kind]
	if r == nil {
		r = d.add(&row{column: c.column, arrow: &arrow{reply: m.Reply, fate: m.Fate, first: number}})
	}
	if run != "" {
		d.folds[kind] = r
	}
	a := r.arrow
	r.count, r.until, a.last = r.count+1, d.now, number
	a.names, a.nodes = with(a.names, m.Name), with(a.nodes, m.Node)
	return r
}

func with(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// note is what stands beside an arrow.
func (r *row) note(namesNodes bool) string {
	a, noun := r.arrow, "request"
	if a.reply {
		noun = "reply"
	}
	var parts []string
	switch {
	case a.late > 0 && a.fate == history.Dropped:
		parts = append(parts, "dropped after "+words.Duration(float64(a.late)))
	case a.late > 0:
		parts = append(parts, "delivered "+words.Duration(float64(a.late))+" late")
	case r.count > 1:
		parts = append(parts, strings.TrimSpace(string(a.fate)+" until "+seconds(r.until)))
	default:
		parts = append(parts, strings.TrimSpace(fmt.Sprint(noun, " ", a.first, " ", a.fate)))
		if a.answered && a.answer != a.first {
			parts = append(parts, fmt.Sprint("reply ", a.answer))
		}
	}
	if r.count == 1 && a.answerName != "" && !slices.Contains(a.names, a.answerName) {
		parts = append(parts, "gets "+a.answerName)
	}
	if a.fallsShort(true) { // the arrow does not show whom it was for
		parts = append(parts, "for "+r.column.name)
	}
	note := strings.Join(parts, ", ")
	if namesNodes && len(a.nodes) == 1 {
		note += " (" + a.nodes[0] + ")"
	}
	return note
}
