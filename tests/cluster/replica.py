"""A running gateway, and requests to it."""

import http.client
import json
import os
import signal
import socket
import ssl
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from . import PATIENCE_SECONDS, ROOT, Json, eventually

BINARY = Path(os.environ.get("WAYPOST_BINARY", ROOT / "build/waypost"))


@dataclass(frozen=True)
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self) -> Json:
        assert self.status == 200, f"{self.status}: {self.text}"
        parsed: Json = json.loads(self.text)
        return parsed


def fetch(port: int, target: str, method: str = "GET", headers: Mapping[str, str] | None = None,
          tls: tuple[ssl.SSLContext, str] | None = None) -> Answer:
    """`tls` has the name for the handshake."""
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.sock = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        if tls:
            connection.sock = tls[0].wrap_socket(connection.sock, server_hostname=tls[1])
        connection.request(method, target, headers=headers or {})
        answer = connection.getresponse()
        return Answer(answer.status, answer.headers, answer.read().decode())


def table_for(gateway: str, kubeconfig: Path, port_offset: int = 8000) -> str:
    """Its admin port is the offset plus 1901."""
    return f"""
        [server]
        workers = 1
        [log]
        access = false
        [admin]
        address = "127.0.0.1:{port_offset + 1901}"
        [kubernetes]
        gateway = "{gateway}"
        kubeconfig = "{kubeconfig}"
        address = "127.0.0.1"
        port_offset = {port_offset}
    """


class Replica:
    def __init__(self, folder: Path, table: str, admin_port: int = 9901,
                 environment: Mapping[str, str] | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.admin_port = admin_port
        self.table = self.folder / "waypost.toml"
        self.table.write_text(table)
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen([BINARY, "run", "-c", self.table], stdout=log,
                                            stderr=log, env={**os.environ, **(environment or {})})

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def admin(self, target: str, method: str = "GET") -> Answer:
        return fetch(self.admin_port, target, method)

    def wait_until_ready(self) -> "Replica":
        def check() -> None:
            if self.process.poll() is not None:
                raise RuntimeError(f"the gateway has ended:\n{self.log()}")
            assert self.admin("/readyz").status == 200, self.log()

        eventually(check)
        return self

    def wait_for_log(self, text: str) -> None:
        def check() -> None:
            assert text in self.log(), self.log()

        eventually(check)

    def reload(self, table: str) -> Answer:
        draft = self.table.with_suffix(".draft")
        draft.write_text(table)
        draft.replace(self.table)
        return self.admin("/reload", "POST")

    def stop(self) -> None:
        """Does nothing if it has ended."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            assert self.process.wait(PATIENCE_SECONDS) == 0, self.log()
