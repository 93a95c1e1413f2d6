"""Which requests have reached a group of backends."""

from array import array


class Ledger:
    """A ring of the latest numbers: far more than can be in flight, in constant memory."""

    _SLOTS = 1 << 18

    def __init__(self) -> None:
        self._numbers = array("q", [0]) * self._SLOTS

    def enter(self, number: int) -> bool:
        """True the first time."""
        first = self._numbers[number % self._SLOTS] != number
        self._numbers[number % self._SLOTS] = number
        return first
