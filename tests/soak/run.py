"""One run, from start to end."""

import asyncio
import os
import random
import time
from pathlib import Path

from . import layout, probe
from .backends.backend import Backend
from .backends.outages import cause_outages, take_turns_down
from .backends.service import Service
from .certificates import Authority
from .clients.base import Client, Traffic
from .clients.exchange import read_answer, send_request
from .clients.fickle import FickleClient
from .clients.herds import Herds
from .clients.http1 import KeepAliveClient, PipeliningClient
from .clients.http2 import Http2Client
from .clients.leaving import HalfClosingClient, LeavingClient
from .clients.websocket import WebSocketClient
from .crowds import Crowds
from .gateway import Gateway
from .judge import Judge
from .layout import Temper, Upstream
from .ledger import Ledger
from .orders import Orders
from .pacer import Pacer
from .protocols.http1 import Http1Stream
from .protocols.link import Broken, Link, reserve_port
from .record import PATIENCE, Record, eventually
from .reloads import Reloader
from .resources import Resources
from .table import Ports
from .tasks import Tasks

# Each of these comes in plain text and over TLS.
_CLIENTS: list[type[Client]] = [*[KeepAliveClient] * 5, PipeliningClient,
                                *[Http2Client] * 2, *[WebSocketClient] * 2, FickleClient,
                                LeavingClient]


class Run:
    def __init__(self, binary: Path, folder: Path, seconds: float, rate: float, seed: int) -> None:
        self.record = Record()
        self._folder = folder
        self._seconds = seconds
        self._seeds = random.Random(seed)
        self._tasks = Tasks(self.record)
        self._stop = asyncio.Event()
        self._traffic = Traffic(self.record, self._tasks, Orders(self._rng()), Judge(self.record),
                                Pacer(rate), self._stop)
        self._authority = Authority(folder)
        self._backends = self._start_backends()
        self._reservations = [reserve_port() for _ in range(3)]
        plain, tls, admin = (holder.getsockname()[1] for holder in self._reservations)
        self._ports = Ports(plain, tls, admin, {upstream: [backend.port for backend in backends]
                                                for upstream, backends in self._backends.items()})
        table = folder / "waypost.toml"
        self.gateway = Gateway(binary, table, self.record)
        self.resources = Resources(self.gateway, self.record, seconds)
        self._reloader = Reloader(table, self._ports, self._authority, self.gateway, self.record,
                                  self._traffic.crowding)

    async def perform(self) -> None:
        """Ends at the first failure."""
        await self.gateway.start()
        phases = self._tasks.start(self._phases())
        try:
            while not phases.done() and not self.record.failures:
                await asyncio.wait([phases], timeout=0.2)
        finally:
            stopped_early = phases.cancel()
            causes = len(self.record.failures)
            self._stop.set()
            await self.gateway.stop()
            # What follows from stopping early would only bury the cause.
            if stopped_early:
                del self.record.failures[causes:]

    async def _phases(self) -> None:
        await eventually("the gateway to be ready", self._is_ready)
        await self.resources.measure_rest()
        activities = self._start_activities()
        await asyncio.sleep(self._seconds)
        # A slow machine gets more time to do everything once.
        deadline = time.monotonic() + PATIENCE
        while self.record.missing() and time.monotonic() < deadline:
            await asyncio.sleep(0.5)
        self.resources.judge_trends()
        self._stop.set()
        await asyncio.wait(activities)
        for missing in self.record.missing():
            self.record.fail(f"never happened: {missing}")
        for route in layout.PLAIN:
            await eventually(f"{route.name} to serve again", lambda: self._serves(route))
        await eventually("no request to be in flight", self._is_idle)
        await self.resources.await_rest()

    def _rng(self) -> random.Random:
        return random.Random(self._seeds.getrandbits(64))

    def _start_backends(self) -> dict[Upstream, list[Backend]]:
        shared_ledger = Ledger()
        backends = {}
        for upstream in layout.UPSTREAMS:
            ledger = Ledger() if upstream is layout.SHADOW else shared_ledger
            service = Service(upstream, ledger, self.record, self._traffic.hanging, self._rng())
            tls = (self._authority.server_context(upstream.name, upstream.http2)
                   if upstream.tls else None)
            count = 1 if upstream.temper is Temper.STEADY and not upstream.restless else 2
            backends[upstream] = [Backend(service, tls, self._tasks) for _ in range(count)]
        return backends

    def _start_activities(self) -> list[asyncio.Task[None]]:
        plain = self._ports.plain
        work = [self._reloader.run(self._stop), self._operate(),
                self.resources.sample(self._stop, self._traffic.crowding),
                Crowds(self._traffic, plain, lambda: self._serves(layout.STEADY[0]),
                       self._rng()).run(),
                Herds(self._traffic, plain, self._ports.admin, self._rng()).run(),
                HalfClosingClient(self._traffic, plain, None, self._rng()).run()]
        work += [take_turns_down(backends, self.record, self._rng(), self._stop)
                 for upstream, backends in self._backends.items() if upstream.restless]
        work += [cause_outages(backends, self.record, self._rng(), self._stop)
                 for upstream, backends in self._backends.items()
                 if upstream.temper is Temper.MORTAL]
        for client in _CLIENTS:
            tls = self._authority.client_context(http2=client is Http2Client)
            work += [client(self._traffic, plain, None, self._rng()).run(),
                     client(self._traffic, self._ports.tls, tls, self._rng()).run()]
        return [self._tasks.start(each) for each in work]

    async def _operate(self) -> None:
        """Scrapes the metrics, and empties the access log so that it cannot fill the disk."""
        self.record.expect("operations", ("scrapes", "access log bytes"))
        log = self._folder / "access.log"
        while not self._stop.is_set():
            await asyncio.sleep(2)
            if await probe.metric(self._ports.admin, "waypost_requests_total"):
                self.record.count("operations", "scrapes")
            self.record.count("operations", "access log bytes", log.stat().st_size)
            os.truncate(log, 0)

    async def _is_ready(self) -> bool:
        try:
            return (await probe.ask(self._ports.admin, "GET", "/readyz"))[0] == "200"
        except Broken:
            return False

    async def _is_idle(self) -> bool:
        return await probe.metric(self._ports.admin, "waypost_requests_in_flight") == [0]

    async def _serves(self, route: layout.Route) -> bool:
        link = await Link.connect(self._ports.plain)
        try:
            stream, rng = Http1Stream(link), self._rng()
            await send_request(stream, self._traffic.orders.simple(route), rng)
            head, _ = await read_answer(stream, rng)
            return head[":status"] == "200"
        except Broken:
            return False
        finally:
            link.close()
