# SPDX-License-Identifier: GPL-2.0
"""The counters show that each fast path, and its plain twin, is really taken."""

import pytest

from kit.bodies import noise
from kit.messages import request
from kit.scale import KIB, MIB, scaled
from kit.talk import forwarded


@pytest.mark.parametrize("avx2", [True, False], ids=["avx2", "scalar"])
def test_the_parser_that_runs(gale, origin, avx2):
    gale.serve(origin, parameters="" if avx2 else "avx2=0")
    value = "".join(map(chr, range(0x21, 0x7F))) * 20
    assert forwarded(gale.connect(), origin, request("GET", "/", f"X-V: {value}"))["X-V"] == value
    counts = gale.perfstat()
    ran = (counts["Parser runs with AVX2"] > 0, counts["Parser runs without AVX2"] > 0)
    assert ran == (avx2, not avx2)


def test_one_server_connection_serves_every_cpu_over_the_ring(gale, origin, meanwhile):
    gale.serve(origin.serve(), server="conns_n=1")
    clients = [gale.connect() for _ in range(24)]

    def converse(number, client):
        for size in (0, 100, 5 * KIB, scaled(600 * KIB, debug_kernel=40 * KIB)):
            reply = client.ask(request("PUT", f"/{number}", body=noise(size)))
            assert reply.body == b"/%d" % number + noise(size)

    for conversation in [meanwhile(converse, *pair) for pair in enumerate(clients)]:
        conversation.result()
    assert len(origin.peers) == 1
    assert gale.count("Ring messages") > 0
    assert gale.count("Cross-CPU interrupts") > 0


def test_large_bodies_go_by_reference_and_small_ones_are_copied(gale, client, origin):
    origin.serve()
    assert client.ask(request("PUT", body="x")).body == b"/x"
    counts = gale.perfstat()
    assert (counts["Body bytes forwarded by reference"], counts["Body bytes copied"]) == (0, 3)

    assert client.ask(request("PUT", body=noise(MIB))).body == b"/" + noise(MIB)
    counts = gale.perfstat()
    assert counts["Body bytes forwarded by reference"] > 1.8 * MIB
    assert counts["Body bytes forwarded by reference"] + counts["Body bytes copied"] == 2 * MIB + 4
