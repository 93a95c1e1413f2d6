"""What happened in a run, what was meant to, and what went wrong."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable

# Seconds after which something is taken to hang for good. No shorter time is ever asserted.
PATIENCE = 90
_MOST_FAILURES = 20


class Record:
    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self.failures: list[str] = []
        self._expected: set[tuple[str, str]] = set()

    def count(self, group: str, name: str, amount: int = 1) -> None:
        self.counts[group, name] += amount

    def expect(self, group: str, names: Iterable[str]) -> None:
        """A run in which one of these is never counted has not shown what it set out to."""
        self._expected.update((group, name) for name in names)

    def missing(self) -> list[str]:
        return sorted(": ".join(key) for key in self._expected if not self.counts[key])

    def fail(self, what: str) -> None:
        if len(self.failures) < _MOST_FAILURES:
            self.failures.append(what)


class Failure(Exception):
    """The run cannot go on."""


async def eventually(what: str, holds: Callable[[], Awaitable[bool]]) -> None:
    try:
        async with asyncio.timeout(PATIENCE):
            while not await holds():
                await asyncio.sleep(0.1)
    except TimeoutError:
        raise Failure(f"waited {PATIENCE} s in vain for {what}") from None
