"""One rate for all clients."""

import asyncio
import time


class Pacer:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._next = 0.0

    async def wait(self, requests: float = 1) -> None:
        """Time that was lost is not made up, so a stall is not followed by a flood."""
        now = time.monotonic()
        turn = max(self._next, now)
        self._next = turn + requests / self._rate
        await asyncio.sleep(turn - now)
