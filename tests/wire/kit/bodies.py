# SPDX-License-Identifier: GPL-2.0
"""Bodies of any size, in which a lost, repeated or moved piece changes the checksum."""

import random
import zlib

_NOISE = random.Random(1).randbytes(1 << 18)


def blocks(size):
    for offset in range(0, size, len(_NOISE)):
        yield (b"%016x" % offset + _NOISE[16:])[: size - offset]


def noise(size):
    return b"".join(blocks(size))


def checksum(pieces):
    """The length and CRC-32 of a stream."""
    length = crc = 0
    for piece in pieces:
        length, crc = length + len(piece), zlib.crc32(piece, crc)
    return length, crc
