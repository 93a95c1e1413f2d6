"""What a backend does with a request: checks it, then answers it or fails as it is asked to."""

import random

from .. import layout, payload
from ..layout import Upstream
from ..ledger import Ledger
from ..orders import FAULTS
from ..protocols import websocket
from ..protocols.link import Link
from ..protocols.stream import Fields, Stream
from ..record import Record
from .catalog import Catalog


class Service:
    def __init__(self, upstream: Upstream, ledger: Ledger, record: Record, hanging: set[int],
                 rng: random.Random) -> None:
        self.upstream = upstream
        self._ledger = ledger
        self._record = record
        self._hanging = hanging
        self._rng = rng
        self._catalog = Catalog(record, rng)
        record.expect("backend faults", FAULTS)
        record.expect("backends saw", ("health checks", "retries", "mirrored copies"))

    async def serve(self, stream: Stream, head: Fields) -> None:
        if head[":path"] == "/health":
            self._record.count("backends saw", "health checks")
            await stream.send_head({":status": "200", "content-length": "0"}, last=True)
        elif self.upstream is layout.AUTH:
            await stream.send_head({":status": "401" if "x-deny" in head else "200",
                                    "x-user": head["x-id"], "content-length": "0"}, last=True)
        elif self.upstream in layout.CATALOGS:
            await self._catalog.serve(stream, head)
        else:
            await self._serve_order(stream, head)

    async def echo(self, link: Link, stream: Stream, head: Fields) -> None:
        await stream.send_head(
            {":status": "101", "connection": "upgrade", "upgrade": "websocket",
             "sec-websocket-accept": websocket.accept_key(head["sec-websocket-key"])}, last=True)
        while True:
            message = await websocket.read_message(link)
            if message[:8] != payload.checksum(head[":path"], message[8:]).encode():
                self._record.fail(f"a backend got a corrupt message on {head[':path']}")
            await link.write(websocket.frame(message))

    async def _serve_order(self, stream: Stream, head: Fields) -> None:
        request = f"{head[':method']} {head[':path']}"
        fault = self._admit(request, head)
        if fault == "reset in upload":
            await stream.read()
            return await self._misbehave(stream, head, fault)

        body = await stream.read_body()
        if payload.checksum(request, body) != head["x-sum"]:
            self._record.fail(f"{self.upstream.name} got a corrupt {request}: {len(body)} bytes")
        if self.upstream is layout.SHADOW:
            self._record.count("backends saw", "mirrored copies")
        if fault.endswith("before head") or fault == "status 503":
            return await self._misbehave(stream, head, fault)

        tag = f"answer to {request}"
        body = payload.body(tag, int(head["x-answer-size"]))
        fields = {":status": "200", "content-type": "text/plain", "x-id": head["x-id"],
                  "x-sum": payload.checksum(tag, body), "x-upstream": self.upstream.name}
        fields |= {f"x-saw-{name}": head[f"x-{name}"]
                   for name in ("stamp", "user") if f"x-{name}" in head}
        # A message of length 0 is whole with its head, and leaves no body to fail in.
        if "x-answer-chunked" not in head and (body or not fault):
            fields["content-length"] = str(len(body))
        if self.upstream.restless:
            fields["connection"] = "close"
        await stream.send_head(fields)
        if fault:
            await stream.send(body[:len(body) // 2])
            return await self._misbehave(stream, head, fault)
        for piece in payload.pieces(body, self._rng):
            await stream.send(piece)
        await stream.end()
        if self.upstream.restless:
            stream.drop(reset=False)

    def _admit(self, request: str, head: Fields) -> str:
        """Enters the request in the ledger, and returns the fault for this attempt."""
        number = int(head["x-id"])
        if "x-deny" in head:
            self._record.fail(f"{request} reached a backend though it was denied")
        if not self._ledger.enter(number):
            if head[":method"] == "POST":
                self._record.fail(f"{request} reached the backends twice")
            self._record.count("backends saw", "retries")
            # Half of the faults pass, so that retries both succeed and run out.
            if number % 2:
                return ""
        return head.get("x-fault", "")

    async def _misbehave(self, stream: Stream, head: Fields, fault: str) -> None:
        self._record.count("backend faults", fault)
        if fault == "status 503":
            await stream.send_head({":status": "503", "content-length": "0"}, last=True)
        elif fault.startswith("hang"):
            await self._hang(stream, int(head["x-id"]))
        else:
            stream.drop(reset=fault.startswith("reset"))

    async def _hang(self, stream: Stream, number: int) -> None:
        if self.upstream is layout.CROWDED.upstream:
            self._hanging.add(number)
        try:
            await stream.hang()
        finally:
            self._hanging.discard(number)
