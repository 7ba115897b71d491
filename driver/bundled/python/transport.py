"""Endpoints and TLS, for libraries that cannot be told which name to verify."""

import socket
import ssl

from protocol import TLS


def split(endpoint: str) -> tuple[str, int]:
    host, _, port = endpoint.rpartition(":")
    return host.strip("[]"), int(port)


class Verifier:
    """Starts TLS on connections, and verifies the server's issuer and name."""

    def __init__(self, tls: TLS) -> None:
        self._name = tls["server_name"]
        self._context = ssl.create_default_context(cafile=tls["ca_file"] or None)
        if tls["cert_file"]:
            self._context.load_cert_chain(tls["cert_file"], tls["key_file"] or None)

    def secure(self, connection: socket.socket, host: str) -> socket.socket:
        """Takes over a connection to the host, on which nothing has been sent."""
        return self._context.wrap_socket(connection, server_hostname=self._name or host)
