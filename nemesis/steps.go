package nemesis

import (
	"context"
	"slices"

	"lockbench/script"
)

// verb is how one kind of step is played.
type verb struct {
	// kind is empty for a step that is no fault of its own.
	kind Kind
	play func(*player, context.Context, step) error
}

// A verb means one thing for clients, and may mean another for servers.
var (
	clientVerbs = map[script.Verb]verb{
		script.Wait:      {"", (*player).wait},
		script.Acquire:   {"", (*player).acquire},
		script.Release:   {"", (*player).release},
		script.Read:      {"", (*player).acquire},
		script.Write:     {"", (*player).acquire},
		script.Downgrade: {"", (*player).downgrade},
		script.Campaign:  {"", (*player).acquire},
		script.Resign:    {"", (*player).release},
		script.Observe:   {"", (*player).observe},
		script.Hammer:    {"", (*player).hammer},
		script.Size:      {"", func(*player, context.Context, step) error { return nil }}, // the stage is set for it
		script.Hold:      {LongHold, (*player).holdLong},
		script.Cancel:    {Cancel, (*player).cancel},
		script.Freeze:    {PauseClient, (*player).freeze},
		script.Thaw:      {"", (*player).thaw},
		script.Kill:      {KillClient, (*player).killClient},
		script.Clock:     {Clock, (*player).stepClientClock},
		script.Cut:       {CutClient, (*player).cut},
		script.Strand:    {"", (*player).strand},
		script.Reset:     {DropReply, (*player).reset},
		script.Drop:      {DropReply, (*player).drop},
		script.Stall:     {Delay, (*player).stall},
		script.Deliver:   {"", (*player).deliver},
		script.Slow:      {Delay, (*player).slow},
		script.Blackhole: {Blackhole, (*player).blackhole},
		script.Heal:      {"", (*player).healClient},
	}
	serverVerbs = map[script.Verb]verb{
		script.Pause:        {Pause, (*player).pause},
		script.Kill:         {Kill, (*player).killServers},
		script.Partition:    {Partition, (*player).partition},
		script.Bridge:       {Partition, (*player).partition},
		script.Slow:         {Delay, (*player).slowServers},
		script.Clock:        {Clock, (*player).stepServerClock},
		script.FlushScripts: {FlushScripts, (*player).sabotage},
		script.Compact:      {Compact, (*player).sabotage},
		script.WrapSequence: {WrapSequence, (*player).sabotage},
		script.Heal:         {"", (*player).healServers},
	}
)

func verbOf(s script.Step) verb {
	if s.Who.IsServer() {
		return serverVerbs[s.Verb]
	}
	return clientVerbs[s.Verb]
}

// specOf names a step's fault. It has no shape where that depends on whether the
// client then holds or waits.
func specOf(s script.Step) (spec Spec, isFault bool) {
	spec.Kind = verbOf(s).kind
	switch {
	case s.Verb == script.Clock && s.Who.IsServer():
		spec.Shape = Server
	case s.Verb == script.Clock:
		spec.Shape = Client
	case s.Verb == script.Bridge:
		spec.Shape = Bridge
	case s.Verb == script.Slow && s.Who.IsServer():
		spec.Shape = Servers
	case s.Verb == script.Slow && s.Nth == 0:
		spec.Shape = Links
	case s.Way != 0 && s.Nth == 0:
		spec.Shape = OneWay
	case s.Who.IsServer() && s.Who != script.Servers:
		spec.Shape = Shape(s.Who)
	}
	return spec, spec.Kind != ""
}

// KindsOf names the kinds of fault in a script.
func KindsOf(s script.Script) (kinds []string) {
	for _, step := range s.Steps {
		if spec, isFault := specOf(step); isFault && !slices.Contains(kinds, string(spec.Kind)) {
			kinds = append(kinds, string(spec.Kind))
		}
	}
	return kinds
}
