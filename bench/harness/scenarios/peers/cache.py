"""Cache hits beside nginx, Varnish and HAProxy; a second worker; and the bound on memory."""

import random
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial

from ... import paired
from ...client import Client
from ...lab import Lab
from ...loads import wrk
from ...process import Server
from ...report import Row
from ...servers import haproxy, nginx, varnish, waypost

KEYS = 10_000
SIZES_KIB = (1, 100)
# What the bound on memory is tried with, in turn.
CHURN_KIB = (1, 1000, 0, 100, 10)
CHURNED_MIB = 128
# With tcp_nopush, each large miss of nginx waits 40 ms for an acknowledgement.
FILLERS = 64


def run(lab: Lab) -> list[Row]:
    return [*(row for kib in SIZES_KIB for row in _hits(lab, kib)), _workers(lab), _memory(lab)]


def _origin(lab: Lab) -> AbstractContextManager[Server]:
    """/N/anything is N KiB, and stays fresh."""
    table = ""
    for kib in {*SIZES_KIB, *CHURN_KIB}:
        file = lab.directory / f"{kib}.txt"
        file.write_text("x" * kib * 1024)
        table += f"""
            [[route]]
            prefix = "/{kib}"
            respond = {{ file = "{file}", headers = {{ cache-control = "max-age=86400" }} }}
        """
    return waypost.start(replace(lab, server_core=lab.load_core), table, name="The origin")


def _table(origin: Server, size_mib: int) -> str:
    return (f'{waypost.proxy_table(origin)}\nplugins = ["store"]\n'
            f'[plugin.store]\ntype = "cache"\nsize = "{size_mib}MiB"')


def _load(kib: int) -> wrk.Load:
    paths = [f"/{kib}/{key}" for key in range(KEYS)]
    random.Random(0).shuffle(paths)
    return wrk.Load(paths[0], "x" * kib * 1024, requests=[f"GET {path}" for path in paths])


def _fill(server: Server, load: wrk.Load, first: int) -> None:
    with closing(Client(server.name, server.address)) as client:
        for request in load.requests[first::FILLERS]:
            client.get(request.split()[1], load.body)


@contextmanager
def _filled(load: wrk.Load, lab: Lab) -> Iterator[tuple[Server, list[Server]]]:
    """Fills the servers that the block lists, and ends the origin, so that a miss would fail."""
    servers: list[Server] = []
    with _origin(lab) as origin:
        yield origin, servers
        for server in servers:
            with ThreadPoolExecutor(FILLERS) as pool:
                list(pool.map(partial(_fill, server, load), range(FILLERS)))


def _peers(lab: Lab, origin: Server, size_mib: int) -> list[AbstractContextManager[Server]]:
    if lab.against:
        return [waypost.start(replace(lab, waypost=lab.against), _table(origin, size_mib),
                              name="The other build")]
    return [
        nginx.start(
            lab, "location / { proxy_pass http://backend; proxy_cache store; }",
            f"""{nginx.upstream("backend", origin)} sendfile on; tcp_nopush on;
                open_file_cache max={2 * KEYS} inactive=1d; open_file_cache_valid 1d;
                proxy_cache_path store-{size_mib} keys_zone=store:16m inactive=1d;""",
            files=3 * KEYS // 2),
        varnish.start(lab, origin, size_mib),
        haproxy.start(lab, f"""
            http-request cache-use store
            http-response cache-store store
            server origin {origin.address}
            cache store
                total-max-size {size_mib}
                max-object-size {2**20}
                max-age 86400"""),
    ]


def _hits(lab: Lab, kib: int) -> list[Row]:
    work = f"Cache hits of {kib} KiB"
    load = _load(kib)
    size_mib = 64 + KEYS * kib * 5 // 4096
    with ExitStack() as stack:
        with _filled(load, lab) as (origin, servers):
            servers += map(stack.enter_context, [waypost.start(lab, _table(origin, size_mib)),
                                                 *_peers(lab, origin, size_mib)])
        rates = paired.measure(lab, work, dict.fromkeys(servers, load), wrk.Rotation())
    subject, *peers = servers
    peers.sort(key=lambda peer: statistics.median(rates[peer]), reverse=True)
    return [paired.row(work, peer.name + (", the best" if peer is peers[0] else ""),
                       rates[subject], rates[peer]) for peer in peers]


def _workers(lab: Lab) -> Row:
    work = "Cache hits of 1 KiB on 2 workers"
    load = _load(1)
    with ExitStack() as stack:
        with _filled(load, lab) as (origin, servers):
            for workers in (2, 1):
                setup = waypost.Setup(lab)
                setup.write(_table(origin, 64), workers)
                servers.append(stack.enter_context(
                    setup.start(cores=(lab.server_core, lab.load_core))))
        two, one = paired.measure(lab, work, dict.fromkeys(servers, load), wrk.Rotation()).values()
    return paired.row(work, "1 worker", two, one)


def _memory(lab: Lab) -> Row:
    """Every tenth URL is asked for again, so that each size leaves some of itself behind."""
    with _origin(lab) as origin:
        setup = waypost.Setup(lab)
        setup.write(_table(origin, CHURNED_MIB), workers=2)
        with setup.start(cores=(lab.server_core, lab.load_core)) as server:
            base = server.resident_bytes()
            for kib in CHURN_KIB:
                wrk.run(lab, server, wrk.Load("/", ""), 5, f"""
                    local count = 0
                    function request()
                        count = count + 1
                        local key = count % 10 == 0 and count - 101 or count
                        return wrk.format("GET", "/{kib}/" .. key)
                    end""")
            most = server.resident_bytes("VmHWM")
    return {"Cache size": f"{CHURNED_MIB} MiB", "Resident at rest": f"{base / 2**20:.0f} MiB",
            "Most resident": f"{most / 2**20:.0f} MiB",
            "Growth to size": f"{(most - base) / 2**20 / CHURNED_MIB:.2f}x"}
