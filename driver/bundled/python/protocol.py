"""The driver's side of lockbench's protocol, for any blocking lock library."""

import json
import os
import sys
import threading
import time
import traceback
from queue import SimpleQueue
from typing import Callable, NoReturn, Optional, Protocol, TypedDict, runtime_checkable

VERSION = 1
CLOSE_GRACE_SECONDS = 2


class TLS(TypedDict):
    ca_file: str
    cert_file: str
    key_file: str
    server_name: str


class Config(TypedDict):
    endpoints: list[str]
    lease_ms: int
    prefix: str
    username: str
    password: str
    database: str
    sentinel: str
    topology: str
    tls: Optional[TLS]


class Request(TypedDict, total=False):
    id: int
    op: str
    client: int
    key: str
    config: Config
    of: int
    permits: int
    name: str


class NotAcquired(Exception):
    """An acquire has ended without the lock, and the library raised nothing."""


_output = threading.Lock()


def _send(**reply: object) -> None:
    with _output:
        sys.stdout.write(json.dumps(reply) + "\n")
        sys.stdout.flush()


class Call:
    """One request, which another thread may cancel."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.cancelled = threading.Event()
        self._interrupt: Optional[Callable[[], None]] = None

    def on_cancel(self, interrupt: Callable[[], None]) -> None:
        """Has a cancellation, past or future, call interrupt at least once."""
        self._interrupt = interrupt
        if self.cancelled.is_set():
            interrupt()

    def cancel(self) -> None:
        self.cancelled.set()
        if self._interrupt:
            self._interrupt()

    def report_lost(self) -> None:
        """Tells the harness that the hold from this acquire has ended."""
        _send(id=self.request["id"], type="lost")


class Caller(Protocol):
    """One thread's use of a client. It has one hold at most."""

    def acquire(self, key: str, call: Call) -> None:
        """Waits for the key, in the way that the op of the call's request says."""

    def release(self) -> None: ...


class Client(Protocol):
    """One session of a library, which any number of threads may share."""

    def caller(self) -> Caller: ...

    def close(self) -> None: ...


@runtime_checkable
class Observer(Protocol):
    """A Client that holds elections."""

    def leader(self, key: str) -> str: ...


Errors = tuple[type[Exception], ...]


class _Session(threading.Thread):
    """One client, or one further thread of a client."""

    def __init__(self, connect: Callable[[Config], Client], errors: Errors, shared: Optional[Client]) -> None:
        super().__init__(daemon=True)
        self._connect = connect
        self._errors: Errors = (NotAcquired, OSError, *errors)
        self._calls: SimpleQueue[Call] = SimpleQueue()
        self._owns = shared is None
        self.client = shared
        self.latest = Call({})
        self.start()

    def submit(self, request: Request) -> None:
        if request["op"] == "close":
            self.latest.cancel()
        self.latest = Call(request)
        self._calls.put(self.latest)

    def run(self) -> None:
        while True:
            call = self._calls.get()
            try:
                outcome = {"type": "ok", **self._perform(call)}
            except self._errors as error:
                outcome = {"type": "error", "error": repr(error)}
            except BaseException:
                # It may be our bug, which must not pass for the lock's doing.
                traceback.print_exc()
                os._exit(1)
            if "id" in call.request:
                _send(id=call.request["id"], **outcome)
            if call.request["op"] == "close":
                return

    def _perform(self, call: Call) -> dict[str, str]:
        """Returns the further fields of the answer."""
        op = call.request["op"]
        if op == "open":
            self.client = self._connect(call.request["config"])
        if self.client is None:
            pass  # the close after a failed open
        elif op in ("open", "thread"):
            self._caller = self.client.caller()
        elif op == "release":
            self._caller.release()
        elif op == "leader" and isinstance(self.client, Observer):
            return {"leader": self.client.leader(call.request["key"])}
        elif op != "close":
            self._caller.acquire(call.request["key"], call)
        elif self._owns:
            self.client.close()
        return {}


def serve(connect: Callable[[Config], Client], errors: Errors, abilities: list[str]) -> NoReturn:
    """Serves until the input ends. Errors are those that the library may raise."""
    sessions: dict[int, _Session] = {}
    for line in sys.stdin.buffer:
        request: Request = json.loads(line)
        if request["op"] == "ping":
            _send(id=request["id"], type="pong", version=VERSION, pid=os.getpid(), abilities=abilities)
        elif request["op"] == "cancel":
            session = sessions.get(request["client"])
            if session and session.latest.request["id"] == request["id"]:
                session.latest.cancel()
        else:
            if request["op"] in ("open", "thread"):
                shared = sessions[request["of"]].client if "of" in request else None
                sessions[request["client"]] = _Session(connect, errors, shared)
            sessions[request["client"]].submit(request)

    deadline = time.monotonic() + CLOSE_GRACE_SECONDS
    for session in sessions.values():
        session.submit({"op": "close"})
    for session in sessions.values():
        session.join(max(0, deadline - time.monotonic()))
    with _output:  # so as not to leave half a line
        os._exit(0)  # a stuck library must not keep its driver alive
