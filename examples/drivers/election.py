"""A whole driver, for an election in Redis whose leader never renews. See docs/drivers.md."""
import json
import os
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from redis import Redis  # type: ignore[import]

RESIGN = "if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end"
output = threading.Lock()


def send(**reply: object) -> None:
    with output:
        print(json.dumps(reply), flush=True)


class Candidate:
    def answer(self, line: str) -> None:
        request, outcome, leader = json.loads(line), "ok", None
        try:
            if request["op"] == "open":
                self.prefix, self.lease = request["config"]["prefix"] + ":", request["config"]["lease_ms"]
                self.redis = Redis.from_url("redis://" + request["config"]["endpoints"][0], decode_responses=True)
            elif request["op"] == "campaign":
                self.key, self.name = self.prefix + request["key"], request["name"]
                if not self.redis.set(self.key, self.name, nx=True, px=self.lease):
                    outcome = "busy"
            elif request["op"] == "leader":
                leader = self.redis.get(self.prefix + request["key"])
            elif request["op"] == "release":
                self.redis.execute_command("EVAL", RESIGN, 1, self.key, self.name)
            elif request["op"] == "close":
                self.redis.close()
            send(id=request["id"], type=outcome, leader=leader)
        except Exception as error:
            send(id=request["id"], type="error", error=repr(error))


# Each has a thread, so that a slow call holds up no ping.
clients: defaultdict[int, tuple[Candidate, ThreadPoolExecutor]] = defaultdict(lambda: (Candidate(), ThreadPoolExecutor(1)))
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "ping":
        send(id=request["id"], type="pong", version=1, pid=os.getpid(), abilities=["election"])
    elif request["op"] != "cancel":  # a campaign never waits, so there is nothing to give up
        candidate, thread = clients[request["client"]]
        thread.submit(candidate.answer, line)
