# SPDX-License-Identifier: GPL-2.0
"""Servers misbehave at random, and each client must still get its own responses in its order."""

import random
import socket
import threading
import time
from collections import Counter
from contextlib import suppress

import pytest

from kit.groups import group
from kit.messages import CHUNKED, chunked, request, response
from kit.origin import Origin
from kit.scale import scaled

MOODS = {
    "answer": 800,
    "chunks": 80,
    "pause": 30,
    "announce": 20,
    "stray": 20,
    "leave": 15,
    "close": 15,
    "reset": 10,
    "cut": 8,
    "stall": 2,
}
STRAYS = ["\n", "\r\n", "\0", "0\r\n\r\n", "HTTP", "the rest of a body\n"]
RETRIES = 40


def body_of(target):
    """It names its request throughout."""
    return target.encode() * random.Random(target).choice([1] * 20 + [40, 40, 2000])


def deliver(peer):
    """Closing over unread requests is a reset, which would discard what is not yet sent."""
    while peer.socket.getpeername() and peer.unacknowledged():
        time.sleep(0.002)


class Server:
    """What it does with a request follows from the seed, the target and the number of the try."""

    def __init__(self, seed, tries, cut):
        self.seed, self.tries, self.cut = seed, tries, cut
        self.origins = [Origin().serve_connections(self.converse)]
        self.endpoint = self.origins[0].endpoint

    def converse(self, peer):
        with suppress(EOFError):
            while self.answer(peer.read_request()):
                pass
        deliver(peer)

    def answer(self, seen):
        """Returns whether the connection goes on."""
        peer, target, body = seen.peer, seen.target, body_of(seen.target)
        self.tries.setdefault(target, []).append(seen)
        dice = random.Random(f"{self.seed} {target} {len(self.tries[target])}")
        (mood,) = dice.choices(list(MOODS), MOODS.values())
        assert seen.body == (body if seen.method == "POST" else b"")
        if mood == "reset":
            deliver(peer)
            peer.reset()
        if mood in ("close", "reset"):
            return False
        time.sleep({"pause": 0.02, "stall": 1.2}.get(mood, 0))
        headers = [f"X-Target: {target}", *["Connection: close"] * (mood == "announce")]
        whole = response(200, *headers, body=body)
        if seen.method == "HEAD":
            whole = whole[: -len(body)]
        elif mood == "chunks":
            whole = response(200, *headers, CHUNKED) + chunked(body[:3], body[3:])
        if mood == "cut":
            self.cut.add(target)
            whole = whole[: dice.randrange(len(whole))]
        split = dice.randrange(2 * len(whole) + 1)
        peer.send(whole[:split])
        peer.send(whole[split:], dice.choice(STRAYS) if mood == "stray" else "")
        return mood not in ("announce", "leave", "cut")

    def stop(self):
        """Refuse new connections, and end each open one between two responses."""
        self.origins[-1].listener.shutdown(socket.SHUT_RDWR)
        for peer in self.origins[-1].peers:
            with suppress(OSError):
                peer.socket.shutdown(socket.SHUT_RD)

    def start(self):
        self.origins.append(Origin(port=self.origins[0].port).serve_connections(self.converse))

    def close(self):
        for origin in self.origins:
            origin.close()


def restart_now_and_then(servers, seed, over):
    dice = random.Random(seed)
    while not over.wait(dice.uniform(0.1, 0.6)):
        (server := dice.choice(servers)).stop()
        time.sleep(dice.uniform(0, 0.2))
        server.start()


def check_reply(client, method, target, cut):
    reply = client.read_head()
    if reply.status != 200:
        assert (method, reply.status) == ("POST", 502), client.read_body(reply)
        client.read_body(reply)
        return "502"
    assert reply["X-Target"] == target
    try:
        assert method == "HEAD" or client.read_body(reply) == body_of(target)
    except EOFError:
        assert target in cut
        return "cut"
    return "ok"


def browse(gale, name, batches, cut):
    dice, client, outcomes = random.Random(name), gale.connect(), Counter()
    for batch in range(batches):
        methods = dice.choices(["GET", "HEAD", "POST"], [20, 1, 1], k=dice.randint(1, 4))
        asked = [(method, f"/{name}-{batch}-{index}") for index, method in enumerate(methods)]
        client.send(*(request(m, t, body=body_of(t) if m == "POST" else None) for m, t in asked))
        outcome = "left" if dice.random() < 0.03 else None
        for method, target in [] if outcome else asked:
            if (outcome := check_reply(client, method, target, cut)) == "cut":
                break
            outcomes[outcome] += 1
        if outcome in ("left", "cut"):
            outcomes[outcome] += 1
            client.reset()
            client = gale.connect()
    return outcomes


@pytest.mark.parametrize(
    ("seed", "depth", "pool", "sched"),
    [
        (1, 1, "", "ratio"),
        (2, 50, "conns_n=1", "ratio"),
        (3, 4, "max_conns=2", "leastconn"),
        (4, 1000, "", "ratio dynamic"),
        (5, 8, "conns_n=2", "hash"),
    ],
)
def test_each_client_gets_its_own_responses(gale, stack, meanwhile, seed, depth, pool, sched):
    tries, cut, over = {}, set(), threading.Event()
    servers = [Server(seed, tries, cut) for _ in range(3)]
    for server in servers:
        stack.callback(server.close)
    directives = f"sched {sched}; server_queue_size {depth}; server_forward_retries {RETRIES};"
    gale.load(group(servers, directives, [pool] * 3))
    clients, batches = scaled((32, 25), debug_kernel=(16, 12))
    restarts = meanwhile(restart_now_and_then, servers, seed, over)
    stack.callback(restarts.result)
    stack.callback(over.set)

    visits = [meanwhile(browse, gale, f"{seed}-{n}", batches, cut) for n in range(clients)]
    outcomes = sum((visit.result() for visit in visits), Counter())
    assert outcomes["ok"] > 2 * clients * batches, outcomes
    assert {len(each) for each in tries.values() if each[0].method == "POST"} == {1}
    gale.wait_until_idle()
    assert gale.count("Server messages resent") > 0
    assert gale.guest.cpus == 1 or gale.count("Ring messages") > 0
    assert "internal_error" not in gale.failures()
