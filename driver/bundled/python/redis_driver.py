"""redis-py's Lock, which neither renews its lease nor tells of its end."""

import socket
from typing import Optional

from redis import Connection, ConnectionPool, Redis, RedisError, Sentinel  # type: ignore[import]
from redis.sentinel import SentinelManagedConnection  # type: ignore[import]

from protocol import Call, Config, NotAcquired, serve
from transport import Verifier, split


def verified(plain: type, verifier: Optional[Verifier]) -> type:
    """Adds TLS to a class of connection. redis-py's own can verify no name but the endpoint's."""
    if verifier is None:
        return plain
    secure = verifier.secure

    class Verified(plain):  # type: ignore[misc]
        def _connect(self) -> socket.socket:
            return secure(super()._connect(), self.host)

    return Verified


class RedisClient:
    def __init__(self, config: Config) -> None:
        self._prefix = config["prefix"]
        self._lease = config["lease_ms"] / 1000
        verifier = Verifier(config["tls"]) if config["tls"] else None
        login = {
            "username": config["username"] or None,
            "password": config["password"] or None,
            "db": config["database"] or 0,
        }

        def connect(endpoint: str, **options: object) -> Redis:
            host, port = split(endpoint)
            # With no socket timeout, a client would wait for a lost primary for ever.
            options.update(host=host, port=port, socket_timeout=self._lease)
            return Redis(connection_pool=ConnectionPool(verified(Connection, verifier), **options))

        endpoints = config["endpoints"]
        if config["topology"] == "cluster":
            raise RedisError("this lock needs one server or Sentinels, not a cluster")
        if config["sentinel"]:
            sentinels = Sentinel([], socket_timeout=self._lease)
            sentinels.sentinels = [connect(endpoint) for endpoint in endpoints]
            primary = verified(SentinelManagedConnection, verifier)
            self._redis = sentinels.master_for(config["sentinel"], connection_class=primary, **login)
        elif len(endpoints) == 1:
            self._redis = connect(endpoints[0], **login)
        else:
            raise RedisError(f"this lock needs one server or Sentinels, not {len(endpoints)} servers")
        self._redis.ping()

    def caller(self) -> "RedisLock":
        return RedisLock(self._redis, self._prefix, self._lease)

    def close(self) -> None:
        self._redis.connection_pool.disconnect()


class RedisLock:
    """One thread's Lock, on a pool of connections that it may share."""

    def __init__(self, redis: Redis, prefix: str, lease: float) -> None:
        self._redis, self._prefix, self._lease = redis, prefix, lease

    def acquire(self, key: str, call: Call) -> None:
        self._lock = self._redis.lock(f"{self._prefix}:lock:{key}", timeout=self._lease)
        # This is the loop of a blocking acquire, which cannot be cancelled.
        while not self._lock.acquire(blocking=False):
            if call.cancelled.wait(self._lock.sleep):
                raise NotAcquired("cancelled")

    def release(self) -> None:
        self._lock.release()


if __name__ == "__main__":
    serve(RedisClient, (RedisError,), ["shared"])
