"""How long `waypost diff --traffic` takes over ten million lines, and in how much memory."""

import gzip
import json
import os
import random
import re
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ... import routes
from ...errors import BenchError
from ...lab import Lab
from ...report import Row
from ...servers import backend

LINES = 10_000_000
ROUTES = 5_000
CONSUMERS = 50
FORMATS = {
    "Waypost's JSON, gzip": (
        '{{"time":"2026-01-01T10:00:00.000Z","request_id":"{number:032x}","client":"10.0.0.7",'
        '"listener":"main","method":"GET","scheme":"http","host":"api.example","path":"{path}",'
        '"protocol":"HTTP/1.1","route":"items","consumer":"{consumer}","status":200,"bytes_in":0,'
        '"bytes_out":12,"duration_ms":1.234,"upstream":"pool-1","server":"10.0.1.1:80",'
        '"upstream_duration_ms":1.100,"attempts":1,"user_agent":"curl/8",'
        '"matched_on":{{"headers":{{"x-beta":false,"x-tenant":false}}}}}}\n'),
    "nginx's combined, gzip": (
        '10.0.0.7 - {consumer} [01/Jan/2026:10:00:00 +0000] "GET {path}?page=2 HTTP/1.1" 200 12 '
        '"-" "curl/8"\n'),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def run(lab: Lab) -> list[Row]:
    old, new, log = (lab.directory / name for name in ("old.toml", "new.toml", "access.log.gz"))
    with backend.start(lab) as origin:
        for file, pools in ((old, 1), (new, 2)):
            file.write_text('[[listener]]\nname = "main"\naddress = ":8080"\n'
                            + routes.table(ROUTES, False, origin, pools))
    rows = []
    for name, line in FORMATS.items():
        with gzip.open(log, "wt", compresslevel=1) as text:
            text.writelines(_batches(line))
        report = lab.directory / "report.json"
        ours = _time([lab.waypost, "diff", old, new, "--traffic", log, "--json"], report)
        found = json.loads(report.read_text())
        changed = sum(change["count"] for change in found["changes"])
        if found["requests"] != LINES or not 0.49 < changed / LINES < 0.51:
            raise BenchError(f"diff read {found['requests']} requests, and {changed} changed")
        unpacking = _time(["gzip", "-dc", log], Path(os.devnull))
        rows.append({
            "Log": name,
            "Time": f"{ours.seconds:.0f} s",
            "CPU time": f"{ours.cpu_seconds:.0f} s",
            "Peak RSS": f"{ours.peak_bytes / 2**20:.0f} MiB",
            "Ratio to gzip": f"{ours.cpu_seconds / unpacking.cpu_seconds:.1f}x",
        })
    return rows


def _batches(line: str) -> Iterator[str]:
    size = 10_000
    chance = random.Random(1)
    paths = routes.paths(ROUTES)
    for start in range(0, LINES, size):
        yield "".join(
            line.format(number=number, path=f"{path}{number}", consumer=f"app-{number % CONSUMERS}")
            for number, path in enumerate(chance.choices(paths, k=size), start))


def _time(command: list[str | Path], output: Path) -> Cost:
    start = time.perf_counter()
    peak_kib = 0
    with output.open("w") as out, subprocess.Popen(command, stdout=out) as process:
        # A child's ru_maxrss starts at its parent's, so it would be that of this harness.
        status = Path(f"/proc/{process.pid}/status")
        while found := re.search(r"VmHWM:\s*(\d+)", status.read_text()):
            peak_kib = int(found[1])
            time.sleep(0.02)
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_kib * 1024)
