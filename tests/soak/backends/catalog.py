"""A backend whose answers can be cached, so that they belong to a URL and not to one request."""

import asyncio
import random
from collections import Counter

from .. import payload
from ..protocols.stream import Fields, Stream
from ..record import Record

_CONTROLS = ("max-age=600", "max-age=600", "max-age=1", "max-age=1, stale-while-revalidate=5",
             "max-age=1, stale-if-error=5", "no-cache", "private")


def tag_of(path: str, variant: str, edition: str) -> str:
    return f"{path} for {variant} in edition {edition}"


class Catalog:
    def __init__(self, record: Record, rng: random.Random) -> None:
        self._record = record
        self._rng = rng
        # Each POST makes a new one.
        self._editions: Counter[str] = Counter()
        record.expect("backend faults", ["broken fill"])

    async def serve(self, stream: Stream, head: Fields) -> None:
        path = head[":path"]
        if head[":method"] == "POST":
            self._editions[path] += 1
            return await stream.send_head({":status": "200", "content-length": "0",
                                           "x-edition": str(self._editions[path])}, last=True)
        edition = str(self._editions[path])
        own = random.Random(path)
        fields = {"cache-control": own.choice(_CONTROLS), "vary": "x-variant",
                  "etag": f'"{edition}"', "x-edition": edition, "surrogate-key": path[-1]}
        # So that requests overlap.
        await asyncio.sleep(0.005)
        if head.get("if-none-match") == fields["etag"]:
            return await stream.send_head({":status": "304", **fields}, last=True)

        tag = tag_of(path, head["x-variant"], edition)
        body = payload.body(tag, payload.pick_size(own) + 2)
        if own.random() < 0.6:
            fields["content-length"] = str(len(body))
        await stream.send_head({":status": "200", "x-sum": payload.checksum(tag, body), **fields})
        if self._rng.random() < 0.04:
            self._record.count("backend faults", "broken fill")
            await stream.send(body[:len(body) // 2])
            return stream.drop(reset=self._rng.random() < 0.5)
        for piece in payload.pieces(body, self._rng):
            await stream.send(piece)
        await stream.end()
