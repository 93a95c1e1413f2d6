# mypy: allow-untyped-defs, no-check-untyped-defs, allow-untyped-calls, allow-subclassing-any
"""Servers that stand in for pods, each at an address of its own. They answer with what they saw."""

import itertools
import json
import socketserver
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import grpc  # type: ignore[import]
import h2.config  # type: ignore[import]
import h2.connection  # type: ignore[import]
import h2.events  # type: ignore[import]

from cluster.isolation import POD_NETWORK

_NUMBERS = itertools.count(10)


def joined(headers):
    """By their names in lower case, with the values of a repeated one as a list."""
    return {name.lower(): ",".join(headers.get_all(name)).replace(", ", ",") for name in headers}


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        pod = self.server.pod
        pod.seen.append(self.path)
        if self.headers["Upgrade"] == "websocket":
            return self.tunnel()
        query = parse_qs(urlsplit(self.path).query)
        time.sleep(float(query.get("delay", ["0s"])[0].removesuffix("s")))
        if "held" in query:
            pod.release.wait()
        body = json.dumps({"pod": pod.name, "method": self.command, "path": self.path,
                           "headers": joined(self.headers),
                           "sni": getattr(self.connection, "sni", None)}).encode()
        self.send_response(200)
        for name, value in json.loads(self.headers.get("Answer-With", "{}")).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Pod", pod.name)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def tunnel(self):
        self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\n"
                         b"Connection: upgrade\r\nUpgrade: websocket\r\n\r\n")
        while data := self.connection.recv(4096):
            self.wfile.write(data)
        self.close_connection = True

    def log_message(self, *_):
        pass

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer


class EchoOverHttp2(socketserver.BaseRequestHandler):
    def handle(self):
        peer = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
        peer.initiate_connection()
        while data := self.request.recv(65536):
            for event in peer.receive_data(data):
                if isinstance(event, h2.events.RequestReceived):
                    peer.send_headers(event.stream_id,
                                      [(":status", "200"), ("pod", self.server.pod.name)], True)
            self.request.sendall(peer.data_to_send())


class QuietServer(ThreadingHTTPServer):
    request_queue_size = 128

    # The base class would ask DNS for its own name.
    server_bind = socketserver.TCPServer.server_bind

    def handle_error(self, *_):
        """The gateway may leave at any time."""

    def start(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()


class AnyMethod(grpc.GenericRpcHandler):
    def __init__(self, name):
        self.name = name

    def service(self, _details):
        return grpc.unary_unary_rpc_method_handler(lambda *_: self.name.encode())


class Pod:
    """It speaks HTTP/1.1 or gRPC on port 3000, h2c on 3001, and with a certificate TLS on 8443."""

    def __init__(self, name, certificate=None, speaks_grpc=False, client_ca=None):
        self.name = name
        self.address = f"{POD_NETWORK}.{next(_NUMBERS)}"
        self.seen = []
        self.release = threading.Event()
        if speaks_grpc:
            self.grpc = grpc.server(ThreadPoolExecutor(2), [AnyMethod(name)])
            self.grpc.add_insecure_port(f"{self.address}:3000")
            self.grpc.start()
            return
        self.serve(3000, Echo)
        self.serve(3001, EchoOverHttp2)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate.cert, certificate.key)
            if client_ca:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(client_ca.cert)
            context.sni_callback = lambda connection, name, _: setattr(connection, "sni", name)
            self.serve(8443, Echo, context)

    def serve(self, port, handler, context=None):
        server = QuietServer((self.address, port), handler)
        server.pod = self
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.start()
