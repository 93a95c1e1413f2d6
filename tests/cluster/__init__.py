"""A real Kubernetes API server with no nodes, for the tests and the benchmark of the gateway."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 60

Json = dict[str, Any]
_Result = TypeVar("_Result")


def eventually(check: Callable[[], _Result]) -> _Result:
    """Calls it until it neither fails an assertion nor finds a port closed."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return check()
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
        time.sleep(0.02)
