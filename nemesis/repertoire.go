package nemesis

import "lockbench/link"

// The order of the first round. A leak takes a whole progress bound to prove
// and an overlap none, so faults that tend to leave leaks go first.
const (
	rankWalks = iota
	rankDeposed
	rankLeaks
	rankStaleGrants
	rankLapses
	rankLeaders
	rankRest
)

// repertoire lists the ways to stage one shape of fault.
func (p *Plan) repertoire(spec Spec) []scene {
	switch spec {
	case Spec{Cancel, Waiter}:
		if len(p.setting.Topology.Nodes) == 0 {
			return []scene{{stage: whileQueueing}}
		}
		return acquireWalks(link.Replies, rankWalks)
	case Spec{DropReply, Waiter}:
		return append(acquireWalks(link.Replies, rankWalks), acquireWalks(link.Requests, rankRest)...)
	case Spec{DropReply, Holder}:
		return []scene{
			{stage: whileReleasing, direction: link.Requests, rank: rankWalks},
			{stage: whileReleasing, direction: link.Replies, rank: rankWalks},
			{stage: whileHolding, direction: link.Replies, rank: rankLapses},
		}
	case Spec{Delay, Waiter}:
		return []scene{
			{stage: whileFree, direction: link.Replies, rank: rankStaleGrants},
			{stage: whileHandedOver, direction: link.Replies, rank: rankRest},
		}
	case Spec{Delay, Holder}:
		return []scene{{stage: whileReleasing, direction: link.Requests, rank: rankRest}}
	case Spec{CutClient, Holder}, Spec{KillClient, Holder}:
		return []scene{{rank: rankLeaks}}
	case Spec{PauseClient, Waiter}:
		return []scene{{lingers: true, rank: rankStaleGrants}}
	case Spec{PauseClient, Holder}:
		return []scene{{rank: rankLapses}}
	case Spec{CutClient, Waiter}:
		return []scene{{held: true, rank: rankRest}}
	case Spec{Partition, Leader}:
		if p.setting.watched() {
			return []scene{{keeps: true, rank: rankDeposed}, {rank: rankRest}, {held: true, rank: rankRest}}
		}
	case Spec{Kill, Leader}:
		if len(p.setting.Topology.Members()) == 1 {
			// With no election to wait for, it is over in a moment.
			return []scene{{held: true, rank: rankLeaks}, {rank: rankRest}}
		}
	}
	switch spec.Shape {
	case Leader, Minority:
		return []scene{{rank: rankLeaders}, {held: true, rank: rankRest}}
	case Follower:
		return []scene{{held: true, rank: rankRest}}
	default:
		return []scene{{rank: rankRest}}
	}
}

func acquireWalks(direction link.Direction, rank int) []scene {
	return []scene{
		{stage: whileFree, direction: direction, rank: rank},
		{stage: whileQueueing, direction: direction, rank: rank},
		{stage: whileHandedOver, direction: direction, rank: rank},
	}
}
