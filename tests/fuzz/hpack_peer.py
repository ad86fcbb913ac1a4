# SPDX-License-Identifier: GPL-2.0
"""hpack_peer.py SECONDS SEED DECODER: Gale decodes whole and damaged blocks as hpack does."""

import random
import subprocess
import sys
import time

import hpack
from hpack.table import HeaderTable


def text(chance):
    size = chance.randint(0, chance.choice((3, 20, 20, 200, 200, 5000)))
    if chance.random() < 0.3:
        return chance.randbytes(size)
    return bytes(chance.choices(range(32, 127), k=size))


def field(chance, earlier):
    name, value = chance.choice(chance.choice((earlier, HeaderTable.STATIC_TABLE)))
    name, value = chance.choice(((name, value), (name, text(chance)), (text(chance), text(chance))))
    earlier.append((name, value))
    return name, value, chance.random() < 0.1


def damaged(chance, block):
    at = chance.randint(0, min(len(block), chance.choice((8, len(block)))))
    rest = chance.choice((block[at:], block[at + 1 :], b""))
    return block[:at] + chance.randbytes(chance.randint(0, 2)) + rest


def verdict(decoder, block):
    try:
        fields = decoder.decode(block, raw=True)
    except hpack.HPACKError:
        return "refused"
    return " ".join(f"{name.hex()}:{value.hex()}" for name, value in fields)


def converse(chance, ask):
    """One connection's blocks, until one is refused. Yields each verdict."""
    encoder, decoder, earlier = hpack.Encoder(), hpack.Decoder(1 << 30), [(b"a", b"b")]
    ask("new")
    for _ in range(200):
        if chance.random() < 0.05:
            encoder.header_table_size = chance.choice((0, 40, 200, 4096, 4096))
        fields = [field(chance, earlier) for _ in range(chance.randint(0, 8))]
        block = encoder.encode(fields, huffman=chance.random() < 0.6)
        if chance.random() < 0.04:
            block = damaged(chance, block)
        wanted, got = verdict(decoder, block), ask(block.hex())
        assert got == wanted, f"{block.hex()}\nhpack: {wanted}\nGale: {got}"
        yield got
        if got == "refused":
            return


def main(seconds, seed, program):
    seed = int(seed) or random.randrange(1 << 32)
    print(f"fuzz: hpack: seed {seed}", flush=True)
    chance, deadline, blocks, refused = random.Random(seed), time.monotonic() + float(seconds), 0, 0
    with subprocess.Popen(
        program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as gale:

        def ask(line):
            print(line, file=gale.stdin, flush=True)
            return gale.stdout.readline().strip()

        while time.monotonic() < deadline:
            for got in converse(chance, ask):
                blocks, refused = blocks + 1, refused + (got == "refused")
    assert gale.returncode == 0
    print(f"fuzz: hpack: {blocks} blocks agree, {refused} of them refused")


main(*sys.argv[1:])
