package cause

// Teams accept findings by their kinds, so a kind keeps its name and its meaning.
// Causes that one defect can lead to share a kind.

// WallClock is the kind of failure that only a step of a clock explains.
const WallClock = "wall-clock"

// Why two clients held at once.
var (
	neverTold = Cause{
		Kind: "holder-not-told",
		Why:  "A fault cost the holder its lease or session, and it was not told.",
		Fix: "Signal the loss on the holder's own timer, a lease after it sent the last renewal that succeeded, " +
			"and keep renewing after an error.",
	}
	toldLate = Cause{
		Kind: neverTold.Kind,
		Why:  "A fault cost the holder its lease or session, and it was told only after the next grant.",
		Fix: "Count the lease from when a renewal is sent, not from its reply, and signal the loss a little " +
			"before it ends, without waiting for a server.",
	}
	toldByWallClock = Cause{
		Kind: neverTold.Kind,
		Why:  "The holder lost its lease after its wall clock had stepped, and was not told in time.",
		Fix:  "Time the lease on a monotonic clock, from when the last renewal that succeeded was sent.",
	}
	leaseOutlasted = Cause{
		Kind: "lease-outlasted",
		Why:  "A hold outlasted its lease with no fault on the holder: renewal is missing, or it stopped.",
		Fix:  "Renew for as long as the lock is held, and signal the loss if renewal ever stops.",
	}
	staleGrant = Cause{
		Kind: "stale-grant",
		Why:  "An acquire succeeded although its lease or session had run out, or nearly, while it was held up.",
		Fix: "Count the lease from when the request was sent, and before returning check that the claim " +
			"still exists and has time left.",
	}
	lateRelease = Cause{
		Kind: "late-release",
		Why:  "A former holder's release or renewal arrived late, and ended another client's hold.",
		Fix:  "Have release and renewal check the owner and write in one atomic step on the server.",
	}
	ownRelease = Cause{
		Kind: "own-late-release",
		Why:  "A client's earlier release or clean-up arrived late, and ended its own next hold.",
		Fix:  "Give each acquire an owner id of its own, not one for the whole client, and check it on release.",
	}
	waiterLeft = Cause{
		Kind: "waiter-left",
		Why:  "When one waiter left the line, another was granted the lock although it was still held.",
		Fix: "After each wake-up check again that the waiter is first, and let one that leaves remove " +
			"only its own claim.",
	}
	expiryByClock = Cause{
		Kind: WallClock,
		Why:  "A wall clock that had stepped ended a lease early.",
		Fix: "Send the lease as a duration for the server to count, and never compare times from " +
			"different machines.",
	}
	lockForgotten = Cause{
		Kind: "servers-forgot",
		Why:  "The servers lost a grant in a restart or failover, and granted the lock again within its lease.",
		Fix: "Acknowledge a grant only once it is durable on a majority, or grant nothing for a lease after " +
			"a restart or failover.",
	}
	sequenceWraps = Cause{
		Kind: "sequence-wraps",
		Why:  "The sequence number that orders the line overflowed, and was misread or compared wrongly.",
		Fix:  "Order claims and tokens by a 64-bit number, or reset the counter while nobody is in line.",
	}
	grantedTwice = Cause{
		Kind: "granted-twice",
		Why:  "The lock was granted while a healthy client held it, and no fault explains that.",
		Fix:  "Test and take the lock in one atomic step on the server, and order waiters by a number that cannot tie.",
	}
)

// Why a resource could not have told a stale holder from its successor.
var (
	noToken = Cause{
		Kind: "no-token",
		Why:  "The lock gives no fencing token, so a holder frozen past its lease overwrites its successor's work.",
		Fix:  "Return a number that rises with each grant, and have the resource refuse a lower one than it has seen.",
	}
	tokenMissing = Cause{
		Kind: "token-missing",
		Why:  "Some grants have a fencing token, and others have none.",
		Fix:  "Return the token on every path to a grant, also after a retry or a hand-over.",
	}
	flatTokens = Cause{
		Kind: "tokens-do-not-rise",
		Why:  "A grant's token was no higher than that of the grant before it.",
		Fix:  "Take the token, in the same atomic step as the grant, from one counter that never expires.",
	}
	tokensForgotten = Cause{
		Kind: lockForgotten.Kind,
		Why:  "Tokens fell or repeated after a restart or failover, as the servers had lost the latest ones.",
		Fix:  "Keep the counter where a write is durable on a majority before it is acknowledged.",
	}
	tokensByClock = Cause{
		Kind: WallClock,
		Why:  "Tokens fell after a wall clock had stepped.",
		Fix:  "Take tokens from a counter on the server, not from the time.",
	}
)

// Why a free key was not granted.
var (
	cancelledAcquire = Cause{
		Kind: "cancelled-acquire",
		Why:  "A cancelled acquire left its claim behind, or took a wake-up with it.",
		Fix: "On a cancel, stop renewing, remove the claim under a fresh context even if its request is " +
			"still in flight, and wake the next waiter.",
	}
	failedAcquire = Cause{
		Kind: "failed-acquire",
		Why:  "An acquire ended in an error, and left a claim behind that nobody removes.",
		Fix:  "Name each claim before sending it, and after an error keep trying to remove it until that succeeds.",
	}
	repeatedAcquire = Cause{
		Kind: failedAcquire.Kind,
		Why:  "A message of an acquire was lost or late, and asking again left the first claim behind.",
		Fix:  "Give each claim a unique name, and look for that claim before asking again.",
	}
	failedRelease = Cause{
		Kind: "failed-release",
		Why:  "A release met a fault, and the lock stayed taken or the next waiter was not woken.",
		Fix:  "Stop renewing first, then retry the release until it succeeds or the lease or session has ended.",
	}
	deadClient = Cause{
		Kind: "dead-client",
		Why:  "A client died or lost touch, and its claim never expired or no waiter noticed that it had.",
		Fix:  "Tie each claim to a lease or session, and have waiters look again when the one ahead is due to expire.",
	}
	waiterSleeps = Cause{
		Kind: "waiter-sleeps",
		Why:  "A waiter slept through its turn after its connection broke or went silent, or its session ended.",
		Fix: "Time out every request, ping the connection that carries wake-ups, and after a reconnect or a " +
			"new session subscribe again and then look at the lock.",
	}
	clientBroken = Cause{
		Kind: "client-broken",
		Why:  "A client's every acquire ends in an error, although no fault is in force.",
		Fix:  "Clear the client's own state when a call fails, and open a new connection or session when one has ended.",
	}
	keysCollide = Cause{
		Kind: "keys-collide",
		Why:  "A free key could not be taken while a different key was held.",
		Fix:  "Map keys to names one to one, by escaping or hashing them whole, and share no mutex between keys.",
	}
	waitByClock = Cause{
		Kind: WallClock,
		Why:  "After a wall clock had stepped, a claim or a wait lasted far longer than a lease.",
		Fix:  "Send the lease as a duration for the server to count, and time waits on a monotonic clock.",
	}
	lostWakeUp = Cause{
		Kind: "lost-wake-up",
		Why:  "A free lock was not granted to a waiter, and no fault explains that.",
		Fix:  "Set the watch or subscription before looking at the lock, and look again on a timer.",
	}
)

// The causes of the other checks.
var (
	overtaken = Cause{
		Kind: "no-queue",
		Why:  "Clients race for the lock, so a newcomer can pass one that has waited longer.",
		Fix:  "Keep the waiters in a line on the server, and grant the lock only to the first.",
	}
	givesUpEarly = Cause{
		Kind: "gives-up-early",
		Why:  "A holder was told of a loss although its servers kept answering.",
		Fix:  "Renew at a third of the lease, and retry a renewal that fails for as long as the lease lasts.",
	}
	lossByClock = Cause{
		Kind: WallClock,
		Why:  "A healthy holder lost the lock after a wall clock had stepped.",
		Fix:  "Time the lease on a monotonic clock, and send it to the server as a duration.",
	}
	noBackoff = Cause{
		Kind: "no-backoff",
		Why:  "After a fault a client floods the servers with requests, although it only holds or waits.",
		Fix:  "Wait between retries, and end the old renewal or polling loop before starting another.",
	}
	unexplained = Cause{
		Kind: "unexplained",
		Why:  "The history shows the violation, but fits no known cause.",
		Fix:  "Read the witness and the diagram from the first event that they mark.",
	}
)
