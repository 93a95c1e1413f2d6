# mypy: allow-untyped-defs, no-check-untyped-defs, allow-untyped-calls, allow-subclassing-any
"""Stands before the API server, to see what the gateway asks and to make things go wrong."""

import http.client
import re
import socket
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler

from cluster.api import PORT
from pods import QuietServer


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        front = self.server.front
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        front.requests.append((self.command, self.path, self.headers["Authorization"]))
        if front.refused and re.search(front.refused, self.path):
            return self.wfile.write(
                b"HTTP/1.1 429 Too Many Requests\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n")
        path = self.path
        for old, new in front.renamed.items():
            path = re.sub(old, new, path)
        if "httproutes" in path and "watch=true" in path and front.ages_a_watch.acquire(False):
            # The server itself then says that this version is gone.
            path = re.sub(r"resourceVersion=\d+", "resourceVersion=1", path)
        front.connections.append(self.connection)
        with closing(http.client.HTTPSConnection("127.0.0.1", PORT, context=front.context)) as api:
            api.request(self.command, path, body, dict(self.headers))
            answer = api.getresponse()
            self.wfile.write(b"HTTP/1.1 %d Relayed\r\nConnection: close\r\n\r\n" % answer.status)
            while data := answer.read1():
                front.has_said_gone |= b'"code":410' in data
                self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = relay


class Front:
    def __init__(self, context):
        self.context = context
        self.requests = []
        self.connections = []
        # Requests whose target has this pattern get 429.
        self.refused = ""
        # Patterns of parts of targets, with what the server is to see in their place.
        self.renamed = {}
        self.ages_a_watch = threading.Semaphore(0)
        self.has_said_gone = False
        self.server = QuietServer(("127.0.0.1", 0), Relay)
        self.server.front = self
        self.server.start()
        self.url = f"http://127.0.0.1:{self.server.server_address[1]}"

    def targets(self, method):
        return [path for sent, path, _ in self.requests if sent == method]

    def cut(self):
        while self.connections:
            with suppress(OSError):
                self.connections.pop().shutdown(socket.SHUT_RDWR)
