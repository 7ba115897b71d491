"""kazoo's Lock, with the state listener that its documentation calls for."""

import logging
import threading
from typing import Optional
from urllib.parse import quote

from kazoo.client import KazooClient, KazooState  # type: ignore[import]
from kazoo.exceptions import KazooException  # type: ignore[import]
from kazoo.handlers.threading import KazooTimeoutError  # type: ignore[import]

from protocol import Call, Config, NotAcquired, serve


class KazooLock:
    def __init__(self, config: Config) -> None:
        lease = config["lease_ms"] / 1000
        # By default the pause between retries grows to an hour.
        retry = {"max_tries": -1, "max_delay": lease / 4}
        login = ("digest", f"{config['username']}:{config['password']}")
        chroot = config["database"].strip("/")
        tls = config["tls"]
        self._zk = KazooClient(
            hosts=",".join(config["endpoints"]) + ("/" + chroot if chroot else ""),
            timeout=lease,
            connection_retry=retry,
            command_retry=retry,
            auth_data={login} if config["username"] else None,
            use_ssl=tls is not None,
            ca=tls and tls["ca_file"] or None,
            certfile=tls and tls["cert_file"] or None,
            keyfile=tls and tls["key_file"] or None,
        )
        self._prefix = config["prefix"]
        self._guard = threading.Lock()
        self._holder: Optional[Call] = None
        self._zk.add_listener(self._on_state)
        self._zk.start()

    def _on_state(self, state: str) -> None:
        # LOST comes only after reconnecting, so a holder stops at SUSPENDED.
        with self._guard:
            if state != KazooState.CONNECTED and self._holder:
                self._holder.report_lost()
                self._holder = None

    def acquire(self, key: str, call: Call) -> None:
        self._lock = self._zk.Lock(f"/{self._prefix}/key-{quote(key, safe='')}")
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
