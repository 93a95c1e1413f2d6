"""Bodies and their checksums, each tied to one request and one direction."""

import random
import zlib

LARGEST = 3 << 20
_OFFSETS = 1 << 20
# Text, so that it is worth compressing.
_POOL = random.Random(0).randbytes((LARGEST + _OFFSETS) // 2).hex().encode()


def body(tag: str, size: int) -> bytes:
    """Each tag has its own stretch of the pool, so a piece of another body does not fit in."""
    offset = zlib.crc32(tag.encode()) % _OFFSETS
    return _POOL[offset:offset + size]


def checksum(tag: str, data: bytes) -> str:
    return f"{zlib.crc32(data, zlib.crc32(tag.encode())):08x}"


def pick_size(rng: random.Random) -> int:
    limit, = rng.choices((0, 300, 20_000, 200_000, LARGEST), weights=(10, 45, 35, 8, 2))
    return rng.randint(limit // 10, limit)


def pieces(data: bytes, rng: random.Random) -> list[bytes]:
    cuts = sorted({0, len(data), *(rng.randint(0, len(data)) for _ in range(rng.randrange(4)))})
    return [data[start:end] for start, end in zip(cuts, cuts[1:])]
