"""A whole driver, for a Redis lock that fails at once. See docs/drivers.md."""
import json
import os
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from redis import Redis  # type: ignore[import]

UNLOCK = "if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end"
output = threading.Lock()


def send(**reply: object) -> None:
    with output:
        print(json.dumps(reply), flush=True)


class Client:
    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)  # so that a slow call holds up no ping

    def answer(self, line: str) -> None:
        request, outcome = json.loads(line), "ok"
        try:
            if request["op"] == "open":
                self.config, self.owner = request["config"], os.urandom(16)
                self.redis = Redis.from_url("redis://" + self.config["endpoints"][0])
            elif request["op"] == "acquire":
                self.key = self.config["prefix"] + ":" + request["key"]
                if not self.redis.set(self.key, self.owner, nx=True, px=self.config["lease_ms"]):
                    outcome = "busy"
            elif request["op"] == "release":
                self.redis.execute_command("EVAL", UNLOCK, 1, self.key, self.owner)
            elif request["op"] == "close":
                self.redis.close()
            send(id=request["id"], type=outcome)
        except Exception as error:
            send(id=request["id"], type="error", error=repr(error))


clients: defaultdict[int, Client] = defaultdict(Client)
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "ping":
        send(id=request["id"], type="pong", version=1, pid=os.getpid())
    elif request["op"] != "cancel":  # this lock never waits, so there is nothing to give up
        client = clients[request["client"]]
        client.thread.submit(client.answer, line)
