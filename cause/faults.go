package cause

import (
	"slices"
	"strings"

	"lockbench/history"
	"lockbench/history/track"
)

// effect is what a fault does to a lock, whatever its name. Effects are bits, so that
// one value can stand for several.
type effect uint16

const (
	onLink effect = 1 << iota // a client's messages are late or lost
	freezes
	kills
	cancels
	stepsClock
	onServers // they are down, slow or apart
	erases    // the servers may forget what they have granted
	wraps

	// hampers is all that comes between a live client and its servers.
	hampers = onLink | freezes | onServers
)

var effects = map[string]effect{
	"cut-client": onLink, "drop-reply": onLink, "delay": onLink, "blackhole": onLink,
	"pause-client": freezes, "kill-client": kills, "cancel": cancels, "clock": stepsClock,
	"kill": onServers | erases, "pause": onServers | erases, "partition": onServers | erases,
	"delay:servers": onServers, "flush-scripts": onServers, "compact": onServers, "wrap-sequence": wraps,
}

// fault is one that may have had an effect. Its span is the time in which it acted:
// the history has a fault on one message in force until the heal.
type fault struct {
	span
	history.FaultDetail
	effect effect
}

func (p *play) noteFaults(faults []*track.Disturbance, delays []delay) {
	for _, d := range faults {
		f := fault{span{d.Start, d.End}, d.Fault, effects[d.Fault.Name()]}
		if f.effect == 0 {
			f.effect = effects[f.Kind]
		}
		switch {
		case f.effect == onLink && d.End != track.Never && !d.Confirmed:
			continue
		case f.Kind == "delay" && f.IsAimed():
			f.to = min(f.to, f.delivery(delays))
		case f.Kind == "drop-reply", f.Kind == "blackhole", f.effect == cancels, f.effect == kills:
			f.to = f.from
		}
		p.faults = append(p.faults, f)
	}
}

// delivery is when the message that a fault held went on. That is the one held nearest
// to the fault's start, as the two are stamped apart.
func (f fault) delivery(delays []delay) int64 {
	nearest, at := int64(track.Never), int64(track.Never)
	for _, d := range delays {
		if apart := max(d.from-f.from, f.from-d.from); !f.Spares(d.worker) && apart < nearest {
			nearest, at = apart, d.to
		}
	}
	return max(at, f.from)
}

const anyWorker = -2

// faultsOn returns those with one of some effects that reached a worker in a span.
func (p *play) faultsOn(worker int, of effect, during span) (faults []fault) {
	for _, f := range p.faults {
		spared := f.Spares(worker) || f.Target == "crowd" && !p.inCrowd(worker)
		if f.effect&of != 0 && f.touches(during) && (worker == anyWorker || !spared) {
			faults = append(faults, f)
		}
	}
	return faults
}

func (p *play) hit(worker int, of effect, during span) bool {
	return len(p.faultsOn(worker, of, during)) > 0
}

func (p *play) inCrowd(worker int) bool { return strings.HasPrefix(p.trial.Client(worker), "crowd") }

func upTo(time int64) span { return span{track.LongAgo, time} }

func (p *play) clockStepped(by int64) bool { return p.hit(anyWorker, stepsClock, upTo(by)) }

// outOfTouch says whether faults kept a worker from its servers for so many leases of a span.
func (p *play) outOfTouch(worker int, during span, leases float64) bool {
	faults, least := p.faultsOn(worker, hampers, during), p.leases(leases)
	return len(faults) > 0 && p.silence(worker, during) >= least ||
		slices.ContainsFunc(faults, func(f fault) bool { return f.effect&onServers == 0 && f.shared(during) >= least })
}
