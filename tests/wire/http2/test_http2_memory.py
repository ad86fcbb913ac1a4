# SPDX-License-Identifier: GPL-2.0
"""memory_limit holds against streams, of which one connection can have many."""

import pytest

from kit import http2
from kit.bodies import noise
from kit.crowd import Crowd
from kit.http2 import END_HEADERS, END_STREAM, HEADERS, INITIAL_WINDOW, Session, frame, settings
from kit.scale import KIB, MIB, eventually, scaled
from kit.witness import Witness

LIMIT = 8 * MIB
# The first segments of responses that begin together, each of which pins a page of the driver's.
BURST = 10 * MIB
PAGE = noise(20 * KIB)
GET_LARGE = b"\x82\x86\x04\x06/large\x01\x0cexample.test"
REQUESTS = b"".join(
    frame(HEADERS, END_HEADERS | END_STREAM, number, GET_LARGE) for number in range(1, 400, 2)
)
OPENINGS = {
    "shut windows": settings({INITIAL_WINDOW: 0}),
    "no reading": settings({INITIAL_WINDOW: http2.LARGEST})
    + frame(http2.WINDOW_UPDATE, payload=http2.word(1 << 30)),
}


@pytest.mark.parametrize("connections", [1, scaled(10, debug_kernel=3)])
@pytest.mark.parametrize("kind", OPENINGS)
def test_streams_that_take_nothing_stay_within_the_limit(gale, serve, nginx, kind, connections):
    (nginx.root / "page").write_bytes(PAGE)
    with (nginx.root / "large").open("wb") as file:
        file.truncate(1024 * MIB)
    session, used = serve(f"memory_limit {LIMIT}; max_concurrent_streams 200;", server=nginx), []

    def regular_client():
        assert session.get("/page").read_response().body == PAGE

    def new_client():
        with gale.connect() as peer:
            assert Session(peer).get("/page").read_response().body == PAGE

    def gauge():
        used.append(gale.count("Memory used"))

    with (
        Witness(regular_client) as old,
        Witness(new_client) as new,
        Witness(gauge) as meter,
        Crowd() as crowd,
    ):
        crowd.gather(connections, http2.PREFACE + OPENINGS[kind] + REQUESTS)
        eventually(lambda: gale.count("Failures memory_limit"), "streams to be shed")
        for witness in (old, new, meter):
            witness.wait(scaled(10, debug_kernel=4))
    print(f"\ncharged at most {max(used) / MIB:.1f} MiB", old, new, gale.failures(), sep="\n")
    assert max(used) < LIMIT + BURST
    eventually(lambda: gale.count("Memory used") < LIMIT / 2, "the memory to come back")
