"""redis-py's Lock, which neither renews its lease nor tells of its end."""

from redis import Redis, RedisError, Sentinel  # type: ignore[import]

from protocol import Call, Config, NotAcquired, serve


def split(endpoint: str) -> tuple[str, int]:
    host, _, port = endpoint.rpartition(":")
    return host.strip("[]"), int(port)


class RedisLock:
    def __init__(self, config: Config) -> None:
        self._prefix = config["prefix"]
        self._lease = config["lease_ms"] / 1000
        # With no socket timeout, a client would wait for a lost primary for ever.
        transport: dict[str, object] = {"socket_timeout": self._lease}
        if tls := config["tls"]:
            transport.update(
                ssl=True,
                # It can verify no name but the endpoint's, and by default not even that.
                ssl_check_hostname=not tls["server_name"],
                ssl_ca_certs=tls["ca_file"] or None,
                ssl_certfile=tls["cert_file"] or None,
                ssl_keyfile=tls["key_file"] or None,
            )
        options: dict[str, object] = {
            "username": config["username"] or None,
            "password": config["password"] or None,
            "db": config["database"] or 0,
            **transport,
        }
        servers = [split(endpoint) for endpoint in config["endpoints"]]
        if config["sentinel"]:
            sentinels = Sentinel(servers, sentinel_kwargs=transport)
            self._redis = sentinels.master_for(config["sentinel"], **options)
        elif len(servers) == 1:
            self._redis = Redis(*servers[0], **options)
        else:
            raise RedisError(f"this lock needs one server or Sentinels, not {len(servers)} servers")
        self._redis.ping()

    def acquire(self, key: str, call: Call) -> None:
        self._lock = self._redis.lock(f"{self._prefix}:{key}", timeout=self._lease)
        # This is the loop of a blocking acquire, which cannot be cancelled.
        while not self._lock.acquire(blocking=False):
            if call.cancelled.wait(self._lock.sleep):
                raise NotAcquired("cancelled")

    def release(self) -> None:
        self._lock.release()

    def close(self) -> None:
        self._redis.connection_pool.disconnect()


if __name__ == "__main__":
    serve(RedisLock, (RedisError,))
