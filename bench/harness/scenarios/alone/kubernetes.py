"""How soon a new HTTPRoute serves in a cluster that has thousands, and in how much memory."""

import json
import os
import statistics
import subprocess
from pathlib import Path

from ...errors import BenchError
from ...lab import Lab
from ...report import Row, milliseconds, p99

ROOT = Path(__file__).resolve().parents[4]


def run(lab: Lab) -> list[Row]:
    # Debian's own Python is the one that sees Debian's modules.
    ended = subprocess.run(
        ["/usr/bin/python3", "-B", ROOT / "bench/kubernetes/new_routes.py", lab.directory,
         str(lab.server_core), str(lab.load_core)],
        env={**os.environ, "PYTHONPATH": str(ROOT / "tests"), "WAYPOST_BINARY": str(lab.waypost)},
        stdout=subprocess.PIPE, text=True, check=False)
    if ended.returncode != 0:
        raise BenchError(ended.stdout.strip() or "the measurement has failed")
    found = json.loads(ended.stdout)
    return [{
        "HTTPRoutes": f"{found['routes']:,}",
        "From start to ready": milliseconds(found["ready"]),
        "New route, median": milliseconds(statistics.median(found["delays"])),
        "p99": milliseconds(p99(found["delays"])),
        "RSS before any request": f"{found['at_rest'] / 2**20:.0f} MiB",
        "Peak RSS": f"{found['peak'] / 2**20:.0f} MiB",
    }]
