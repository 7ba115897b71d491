package diagram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lockbench/history"
	"lockbench/script"
)

// client is what is known of one worker so far.
type client struct {
	name   string
	column *column
	// phase is empty, Waiting or Holding.
	phase        history.Phase
	frozen, dead bool
	// told is how the last attempt of this wait ended, so that repeats can be left out.
	told history.Type
	// holds counts those that it has.
	holds int
	// link is shared by the threads of one client.
	link *link
}

// column is one client's line, or that of the whole crowd.
type column struct {
	name    string
	clients []*client
}

func (c *client) inCrowd() bool { return c.column.name == string(script.Crowd) }

func (d *drawing) client(worker int) *client {
	if c := d.clients[worker]; c != nil {
		return c
	}
	c := &client{name: cmp.Or(d.trial.Client(worker), fmt.Sprint("worker ", worker)), link: new(link)}
	if before := d.clients[worker-1]; before != nil && d.trial.ClientOf(worker-1) == d.trial.ClientOf(worker) {
		c.link = before.link
	}
	title := c.name
	if strings.HasPrefix(title, string(script.Crowd)+" ") {
		title = string(script.Crowd)
	}
	i := slices.IndexFunc(d.columns, func(other *column) bool { return other.name == title })
	if i < 0 {
		i, d.columns = len(d.columns), append(d.columns, &column{name: title})
	}
	c.column, d.clients[worker] = d.columns[i], c
	c.column.clients = append(c.column.clients, c)
	return c
}

// call draws what a client does, or is told.
func (d *drawing) call(c *client, e *history.Event, cause string) {
	switch {
	case e.Op == history.Acquire:
		d.acquire(c, e, cause)
	case e.Op == history.Release && e.Type == history.Invoke:
		held := c.phase == history.Holding
		c.holds = max(0, c.holds-1)
		c.rest()
		c.link.attend()
		if held && !d.quiet() && (!c.inCrowd() || !d.hammering) {
			d.tell(c, "releases", map[bool]string{true: " one hold of several"}[c.holds > 0])
		}
	case e.Op == history.Release:
		if c.link.ignore(); e.Type != history.OK {
			d.tell(c, "fails to release", because(cause))
		}
	case e.Op == history.Lost:
		c.phase, c.holds = "", 0
		d.tell(c, "is told of its loss", "")
	case e.Op == history.Observe && e.Detail != nil && e.Detail.Leader != nil && !d.quiet():
		d.tell(c, "learns", " that "+d.client(*e.Detail.Leader).name+" leads")
	case e.Op == history.Crash:
		c.phase, c.holds, c.frozen, c.dead = "", 0, false, true
		d.tell(c, "is killed", "")
	case e.Op == history.Freeze && e.Type == history.Invoke:
		c.frozen = true
		d.tell(c, "is frozen", "")
	case e.Op == history.Freeze:
		c.frozen = false
		d.tell(c, "runs again", "")
	}
}

func (d *drawing) acquire(c *client, e *history.Event, cause string) {
	switch {
	case e.Type == history.Invoke:
		if c.dead = false; c.holds == 0 {
			c.phase = history.Waiting
		}
		if e.Waited > 0 { // it tries again
			return
		}
		c.told = 0
		c.link.attend()
		if !d.quiet() && !c.inCrowd() {
			d.tell(c, "asks", d.forKey(e.Key)+side(e))
		}
	case c.dead:
	case e.Type == history.OK:
		d.grant(c, e)
	case e.Type == history.Fail:
		if c.told == 0 && !d.quiet() && !c.inCrowd() {
			d.tell(c, "is refused", ", and polls")
		}
		c.told = cmp.Or(c.told, history.Fail)
		c.link.ignore()
	default:
		if c.rest(); c.told != history.Info {
			d.tell(c, "fails to acquire", because(cause))
			c.link.attend()
		}
		c.told = history.Info
	}
}

// rest ends a call that leaves the client with the holds that it has.
func (c *client) rest() {
	if c.phase = ""; c.holds > 0 {
		c.phase = history.Holding
	}
}

func side(e *history.Event) string {
	if e.Mode == 0 {
		return ""
	}
	return " to " + e.Mode.String()
}

// forKey names a key only if the script does, since the usual one has no name for the reader.
func (d *drawing) forKey(key string) string {
	for _, line := range d.trial.Script {
		if step, _ := script.ParseStep(line); step.Key != "" && step.Key == key {
			return fmt.Sprintf(" for %q", key)
		}
	}
	return ""
}

func (d *drawing) grant(c *client, e *history.Event) {
	c.phase, c.holds = history.Holding, c.holds+1
	c.link.ignore()
	switch {
	case d.quiet():
		d.served = append(d.served, c.column.name)
	case e.Token == 0:
		d.tell(c, "is granted", " the lock"+side(e))
	default:
		d.tell(c, "is granted", fmt.Sprint(" token ", e.Token, side(e)))
	}
}

// tell adds a sentence about a client. Those of a kind about the crowd share a row.
func (d *drawing) tell(c *client, verb, rest string) {
	if !c.inCrowd() {
		d.say(c.column, c.name+" "+verb+rest)
	} else if r := d.sayOnce(fold{c.column, verb}, c.name+" "+verb+rest); r.count > 1 {
		r.text = "the crowd " + verb
		if verb == "is granted" {
			r.text += " the lock"
		}
	}
}
