"""kazoo's Lock, with the state listener that its documentation calls for."""

import logging
import socket
import ssl
import threading
from contextlib import suppress
from typing import Optional
from urllib.parse import quote_plus

from kazoo.client import KazooClient, KazooState  # type: ignore[import]
from kazoo.exceptions import KazooException  # type: ignore[import]
from kazoo.handlers.threading import KazooTimeoutError, SequentialThreadingHandler  # type: ignore[import]

from protocol import Call, Config, NotAcquired, serve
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


class KazooLock:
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
        self._holder: Optional[Call] = None
        self._zk.add_listener(self._on_state)
        try:
            self._zk.start()
        except KazooTimeoutError as timeout:
            raise handler.refusal if handler and handler.refusal else timeout

    def _on_state(self, state: str) -> None:
        # LOST comes only after reconnecting, so a holder stops at SUSPENDED.
        with self._guard:
            if state != KazooState.CONNECTED and self._holder:
                self._holder.report_lost()
                self._holder = None

    def acquire(self, key: str, call: Call) -> None:
        self._lock = self._zk.Lock(path(self._prefix, key))
        call.on_cancel(self._lock.cancel)
        if not self._lock.acquire():
            raise NotAcquired("kazoo gave up")
        with self._guard:
            if self._zk.state == KazooState.CONNECTED:
                self._holder = call
                return
        self._lock.release()
        raise NotAcquired("the connection was lost as the lock was granted")

    def release(self) -> None:
        with self._guard:
            self._holder = None
        self._lock.release()

    def close(self) -> None:
        self._zk.stop()
        self._zk.close()


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(threadName)s %(message)s")
    serve(KazooLock, (KazooException, KazooTimeoutError))
