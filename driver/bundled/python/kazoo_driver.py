"""kazoo's locks, semaphore and election, with the state listener that its documentation calls for."""

import logging
import socket
import ssl
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Optional, Protocol
from urllib.parse import quote_plus

from kazoo.client import KazooClient, KazooState  # type: ignore[import]
from kazoo.exceptions import KazooException  # type: ignore[import]
from kazoo.handlers.threading import KazooTimeoutError, SequentialThreadingHandler  # type: ignore[import]
from kazoo.recipe.election import Election  # type: ignore[import]

from protocol import Call, Config, NotAcquired, Request, serve
from transport import Verifier, split


class VerifyingHandler(SequentialThreadingHandler):  # type: ignore[misc]
    """Speaks TLS in kazoo's place, which would verify no name."""

    def __init__(self, verifier: Verifier, endpoints: list[str]) -> None:
        super().__init__()
        self._verifier = verifier
        self._servers = [split(endpoint) for endpoint in endpoints]
        self.refusal: Optional[ssl.SSLError] = None

    def create_connection(self, address: tuple[str, int], timeout: float, **_: object) -> socket.socket:
        host = self._host_of(address)
        try:
            return self._verifier.secure(super().create_connection(address=address, timeout=timeout), host)
        except ssl.SSLError as error:
            self.refusal = error  # kazoo tries again, and in the end tells only of a timeout
            raise

    def _host_of(self, address: tuple[str, int]) -> str:
        """Finds the endpoint that kazoo has resolved to an address."""
        for host, port in self._servers:
            with suppress(socket.gaierror):  # kazoo skips such a host too
                if any(found[4][:2] == address for found in socket.getaddrinfo(host, port)):
                    return host
        raise OSError(f"no endpoint has the address {address[0]} any more")


def path(prefix: str, key: str) -> str:
    """The same as that of every other ZooKeeper recipe, so that they meet under --mix."""
    return f"/{prefix}/" + (key + "%" if key in ("", ".", "..", "zookeeper") else quote_plus(key))


class Recipe(Protocol):
    def acquire(self) -> bool: ...

    def cancel(self) -> None: ...

    def release(self) -> object: ...


class Term:
    """An Election as a Recipe. It leads for as long as a function runs, so that gets a thread."""

    def __init__(self, election: Election) -> None:
        self._election = election
        self._settled, self._resigned = threading.Event(), threading.Event()
        self._over: Future[None] = Future()

    def _lead(self) -> None:
        self._settled.set()
        self._resigned.wait()

    def _run(self) -> None:
        try:
            self._over.set_result(self._election.run(self._lead))
        except Exception as error:
            self._over.set_exception(error)
        self._settled.set()

    def acquire(self) -> bool:
        threading.Thread(target=self._run, daemon=True).start()
        self._settled.wait()
        if not self._over.done():
            return True
        self._over.result()
        return False

    def cancel(self) -> None:
        self._election.cancel()

    def release(self) -> None:
        self._resigned.set()
        self._over.result()


class KazooSession:
    def __init__(self, config: Config) -> None:
        lease = config["lease_ms"] / 1000
        # By default the pause between retries grows to an hour.
        retry = {"max_tries": -1, "max_delay": lease / 4}
        login = ("digest", f"{config['username']}:{config['password']}")
        chroot = config["database"].strip("/")
        handler = VerifyingHandler(Verifier(config["tls"]), config["endpoints"]) if config["tls"] else None
        self._zk = KazooClient(
            hosts=",".join(config["endpoints"]) + ("/" + chroot if chroot else ""),
            timeout=lease,
            connection_retry=retry,
            command_retry=retry,
            auth_data={login} if config["username"] else None,
            handler=handler,
        )
        self._prefix = config["prefix"]
        self._guard = threading.Lock()
        self._holders: set[Call] = set()
        self._zk.add_listener(self._on_state)
        try:
            self._zk.start()
        except KazooTimeoutError as timeout:
            raise handler.refusal if handler and handler.refusal else timeout

    def _on_state(self, state: str) -> None:
        # LOST comes only after reconnecting, so a holder stops at SUSPENDED.
        with self._guard:
            while state != KazooState.CONNECTED and self._holders:
                self._holders.pop().report_lost()

    def watch(self, call: Call) -> bool:
        """Has the loss of a hold told, unless it is in doubt already."""
        with self._guard:
            if self._zk.state == KazooState.CONNECTED:
                self._holders.add(call)
            return call in self._holders

    def unwatch(self, call: Call) -> None:
        with self._guard:
            self._holders.discard(call)

    def recipe(self, key: str, request: Request) -> Recipe:
        where, op = path(self._prefix, key), request["op"]
        recipe: Recipe
        if op == "campaign":
            recipe = Term(self._zk.Election(where, request["name"]))
        elif op == "permit":
            recipe = self._zk.Semaphore(where, max_leases=request["permits"])
        else:
            recipe = {"acquire": self._zk.Lock, "read": self._zk.ReadLock, "write": self._zk.WriteLock}[op](where)
        return recipe

    def leader(self, key: str) -> str:
        return next(iter(self._zk.Election(path(self._prefix, key)).contenders()), "")

    def caller(self) -> "KazooCaller":
        return KazooCaller(self)

    def close(self) -> None:
        self._zk.stop()
        self._zk.close()


class KazooCaller:
    """One thread, with a new object for each request."""

    def __init__(self, session: KazooSession) -> None:
        self._session = session

    def acquire(self, key: str, call: Call) -> None:
        self._call, self._recipe = call, self._session.recipe(key, call.request)
        call.on_cancel(self._recipe.cancel)
        if not self._recipe.acquire():
            raise NotAcquired("kazoo gave up")
        if not self._session.watch(call):
            self._recipe.release()
            raise NotAcquired("the connection was lost as the lock was granted")

    def release(self) -> None:
        self._session.unwatch(self._call)
        self._recipe.release()


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(threadName)s %(message)s")
    serve(KazooSession, (KazooException, KazooTimeoutError), ["shared", "rw", "semaphore", "election"])
