# SPDX-License-Identifier: GPL-2.0
"""What a client asks of a server. The id alone determines every byte of both bodies."""

import random
import zlib
from itertools import pairwise
from typing import NamedTuple

from kit.messages import CHUNKED, chunked

FRAMINGS = ("length", "length", "length", "chunked", "chunked", "close")


class Order(NamedTuple):
    id: str
    size: int
    framing: str = "length"
    trick: str = "honest"

    @classmethod
    def of(cls, target):
        _, name, size, framing, trick = target.split("/")
        return cls(name, int(size), framing, trick)

    @property
    def target(self):
        return "".join(f"/{part}" for part in self)

    def download(self):
        return random.Random(f"down {self.id}").randbytes(self.size)

    def upload(self):
        return random.Random(f"up {self.id}").randbytes(self.size)


def checksum(body):
    return f"{len(body)}-{zlib.crc32(body):08x}"


def frame(body, framing, chance):
    """The headers that describe a body, and the body as it is sent."""
    headers = [f"X-Checksum: {checksum(body)}"]
    if framing == "length":
        return [*headers, f"Content-Length: {len(body)}"], body
    if framing == "close":
        return [*headers, "Connection: close"], body
    return [*headers, CHUNKED], chunked(*cut(body, chance, 8))


def cut(data, chance, most):
    """Data in up to so many pieces, none of them empty."""
    ends = sorted({chance.randint(0, len(data)) for _ in range(most - 1)} | {0, len(data)})
    return [data[start:end] for start, end in pairwise(ends)]
