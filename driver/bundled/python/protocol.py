"""The driver's side of lockbench's protocol, for any blocking lock library."""

import json
import os
import sys
import threading
import time
import traceback
from queue import SimpleQueue
from typing import Callable, NoReturn, Optional, Protocol, TypedDict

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


class Client(Protocol):
    """One session of a library. All its calls come from one thread."""

    def acquire(self, key: str, call: Call) -> None: ...

    def release(self) -> None: ...

    def close(self) -> None: ...


Errors = tuple[type[Exception], ...]


class _Session(threading.Thread):
    def __init__(self, connect: Callable[[Config], Client], errors: Errors) -> None:
        super().__init__(daemon=True)
        self._connect = connect
        self._errors: Errors = (NotAcquired, OSError, *errors)
        self._calls: SimpleQueue[Call] = SimpleQueue()
        self._client: Optional[Client] = None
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
            outcome = {"type": "ok"}
            try:
                self._perform(call)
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

    def _perform(self, call: Call) -> None:
        op = call.request["op"]
        if op == "open":
            self._client = self._connect(call.request["config"])
        elif self._client is None:
            return  # the close after a failed open
        elif op == "acquire":
            self._client.acquire(call.request["key"], call)
        elif op == "release":
            self._client.release()
        else:
            self._client.close()


def serve(connect: Callable[[Config], Client], errors: Errors) -> NoReturn:
    """Serves until the input ends. Errors are those that the library may raise."""
    sessions: dict[int, _Session] = {}
    for line in sys.stdin.buffer:
        request: Request = json.loads(line)
        if request["op"] == "ping":
            _send(id=request["id"], type="pong", version=VERSION, pid=os.getpid())
        elif request["op"] == "cancel":
            session = sessions.get(request["client"])
            if session and session.latest.request["id"] == request["id"]:
                session.latest.cancel()
        else:
            if request["op"] == "open":
                sessions[request["client"]] = _Session(connect, errors)
            sessions[request["client"]].submit(request)

    deadline = time.monotonic() + CLOSE_GRACE_SECONDS
    for session in sessions.values():
        session.submit({"op": "close"})
    for session in sessions.values():
        session.join(max(0, deadline - time.monotonic()))
    with _output:  # so as not to leave half a line
        os._exit(0)  # a stuck library must not keep its driver alive
