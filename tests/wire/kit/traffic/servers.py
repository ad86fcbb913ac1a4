# SPDX-License-Identifier: GPL-2.0
"""The origin, and the ways in which an order can tell it to misbehave.

A trick is given the connection, the bytes of the true response and a random generator. It raises
EOFError to close the connection.
"""

import random
import time

from kit.messages import response
from kit.talk import SWITCH
from kit.traffic.order import Order, checksum, cut, frame


def honest(peer, answer, chance):
    peer.send(answer)


def hesitate(peer, answer, chance):
    time.sleep(chance.choice((0.05, 0.2, 1.2)))
    peer.send(answer)


def dribble(peer, answer, chance):
    for piece in (*cut(answer[:100], chance, 5), *cut(answer[100:], chance, 5)):
        peer.send(piece)
        time.sleep(0.005)


def hint(peer, answer, chance):
    peer.send(response(103, "Link: </style.css>") * chance.randint(1, 3), answer)


def vanish(peer, answer, chance):
    raise EOFError


def hang_up(peer, answer, chance):
    peer.send(answer)
    raise EOFError


def reset(peer, answer, chance):
    peer.send(answer[: chance.randrange(len(answer))])
    time.sleep(chance.choice((0, 0.02)))
    peer.reset()
    raise EOFError


def stop_short(peer, answer, chance):
    hang_up(peer, answer[: chance.randrange(len(answer))], chance)


def babble(peer, answer, chance):
    peer.send(b"\0" + chance.randbytes(200))


def overrun(peer, answer, chance):
    peer.send(answer, b"\0more than was announced")


TRICKS = (hesitate, dribble, hint, vanish, hang_up, reset, stop_short, babble, overrun)
# No reader could notice these in a body that ends with its connection.
NEED_FRAMING = (stop_short, overrun)


LIFETIMES = (
    "max-age=600",
    "max-age=600",
    "max-age=1",
    "max-age=1, stale-while-revalidate=600",
    "max-age=1, stale-if-error=600",
    "no-cache",
    "private",
)


class Server:
    def __init__(self):
        self._tricks = {trick.__name__: trick for trick in (honest, *TRICKS)}
        self._posted = set()

    def converse(self, peer):
        while True:
            request = peer.read_request()
            order = Order.of(request.target)
            if request["Upgrade"]:
                return _echo(peer)
            if request.method == "POST":
                assert checksum(request.body) == request["X-Checksum"], f"damaged upload: {order}"
                assert order.id not in self._posted, f"a POST came twice: {order}"
                self._posted.add(order.id)
            self._answer(request, order)
            if order.framing == "close":
                return None

    def _answer(self, request, order):
        chance = random.Random(order.id)
        headers, body = frame(order.download(), order.framing, chance)
        if order.id.startswith("shared"):
            headers += [f"Cache-Control: {chance.choice(LIFETIMES)}", "Vary: X-Kind", 'ETag: "a"']
        if request["If-None-Match"] and random.getrandbits(1):
            request.respond(304, body=None)
            return
        answer = response(200, f"X-Id: {order.id}", *headers)
        if request.method != "HEAD":
            answer += body
        self._tricks[order.trick](request.peer, answer, chance)


def _echo(peer):
    peer.send(SWITCH)
    while True:
        peer.send(peer.read_some(1 << 16))
