"""Clients that ask for one cached URL at the same time, and writes and purges among them."""

import asyncio
import contextlib
import random
import re
from collections import Counter

from .. import layout, payload, probe
from ..backends.catalog import tag_of
from ..protocols.http1 import Http1Stream
from ..protocols.http2 import Http2Connection, Http2Stream
from ..protocols.link import Broken, Link
from ..protocols.stream import Fields, Stream
from ..record import PATIENCE, Failure
from .base import Traffic
from .exchange import read_answer

_URLS = 150
_HERD = 4
_RESULTS = {"hit": r"; hit; ttl=\d", "stale": "; hit; ttl=-", "collapsed": "; collapsed",
            "revalidated": "fwd-status=304", "stored": "; stored"}


class Herds:
    def __init__(self, traffic: Traffic, port: int, admin_port: int, rng: random.Random) -> None:
        self._traffic = traffic
        self._port = port
        self._admin_port = admin_port
        self._rng = rng
        # No request that begins after a write has been answered may get an earlier edition.
        self._written: Counter[str] = Counter()

    async def run(self) -> None:
        self._traffic.record.expect("cache", [*_RESULTS, "writes", "purges"])
        await asyncio.gather(self._roam(), self._roam())

    async def _roam(self) -> None:
        rng = self._rng
        while not self._traffic.stop.is_set():
            await self._traffic.pacer.wait(_HERD)
            path = f"/{rng.choice(layout.CACHED).name}/{int(_URLS * rng.random() ** 3)}"
            work = [self._ask("GET", path) for _ in range(_HERD)]
            if rng.random() < 0.1:
                work.append(self._ask("POST", path))
            if rng.random() < 0.05:
                work.append(self._purge(rng.choice((f"tag={path[-1]}", f"prefix={path}"))))
            try:
                async with asyncio.timeout(PATIENCE):
                    await asyncio.gather(*work)
            except TimeoutError:
                raise Failure(f"a herd for {path} hung for {PATIENCE} s") from None

    async def _purge(self, query: str) -> None:
        if (await probe.ask(self._admin_port, "POST", f"/cache/purge?{query}"))[0] == "200":
            self._traffic.record.count("cache", "purges")

    async def _ask(self, method: str, path: str) -> None:
        """The backend breaks some answers off, so only one that ends properly is judged."""
        with contextlib.suppress(Broken), contextlib.ExitStack() as stack:
            link = await Link.connect(self._port)
            stack.callback(link.close, self._rng.random() < 0.5)
            stream: Stream = Http1Stream(link)
            if self._rng.random() < 0.3:
                connection = Http2Connection(link)
                stack.callback(self._traffic.tasks.start(connection.run()).cancel)
                stream = Http2Stream(connection)
            least = self._written[path]
            variant = self._rng.choice("aab")
            await stream.send_head({":method": method, ":path": path, "x-variant": variant,
                                    ":authority": "soak.test"}, last=True)
            if self._rng.random() < 0.1:
                return await asyncio.sleep(0.002)
            head, body = await read_answer(stream, self._rng)
            if head[":status"] in ("502", "503"):
                return None
            if method == "POST":
                self._written[path] = max(self._written[path], int(head["x-edition"]))
                return self._traffic.record.count("cache", "writes")
            self._judge(path, variant, least, head, body)

    def _judge(self, path: str, variant: str, least: int, head: Fields, body: bytes) -> None:
        record = self._traffic.record
        edition = head.get("x-edition", "-1")
        if payload.checksum(tag_of(path, variant, edition), body) != head.get("x-sum"):
            record.fail(f"{path} for {variant} is corrupt or another's: {head}")
        elif int(edition) < least:
            record.fail(f"{path} came in edition {edition} after {least} was written: {head}")
        for result, sign in _RESULTS.items():
            record.count("cache", result, bool(re.search(sign, head["cache-status"])))
