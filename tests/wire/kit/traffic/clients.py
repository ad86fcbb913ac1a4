# SPDX-License-Identifier: GPL-2.0
"""The kinds of client. Each is a function that uses one connection, and is listed at the end."""

import errno
import functools
import itertools
import random
import socket
import ssl
import time

from kit import tls
from kit.messages import request
from kit.peer import Peer
from kit.proxy import REASONS
from kit.scale import KIB, scaled
from kit.talk import WEBSOCKET
from kit.traffic.order import FRAMINGS, Order, checksum, cut, frame
from kit.traffic.servers import NEED_FRAMING, honest

LARGE = scaled(600 * KIB, debug_kernel=40 * KIB)
SIZES = (0, 10, 10, 300, 300, 2000, 2000, 20 * KIB, LARGE)
# Together they are about 10 MiB, in two variants.
SHARED_ORDERS = 350
SHARED_SIZES = (300, 2000, 10 * KIB, 110 * KIB)
# Gale's own replies. The one that needs no memory has no body.
ERRORS = {(status, f"{text}\n".encode()) for status, text in REASONS.values()} | {(503, b"")}
# What a router says while the link behind it is gone.
NO_WAY = (errno.ENETUNREACH, errno.EHOSTUNREACH)


class Visitor:
    """One thread's random choices and checks. It reports the outcome of each request to `count`."""

    _numbers = itertools.count()

    def __init__(self, name, address, tricks, count):
        self.chance = random.Random(name)
        self.name, self.address, self.tricks, self.count = name, address, tricks, count
        self.last = None

    def visit(self, kind):
        with Peer(socket.socket()) as peer:
            # A reset may be lost. Probes find that out, so a timeout always means a hang.
            peer.socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in (("KEEPIDLE", 1), ("KEEPINTVL", 1), ("KEEPCNT", 100)):
                peer.socket.setsockopt(socket.IPPROTO_TCP, getattr(socket, f"TCP_{option}"), value)
            try:
                peer.socket.connect((self.address, getattr(kind, "port", 80)))
                kind(self, peer)
            except (EOFError, OSError) as error:
                if not isinstance(error, EOFError | ConnectionError) and error.errno not in NO_WAY:
                    raise
                self.count("refused" if isinstance(error, ConnectionRefusedError) else "broken")
                # Quicker knocking would leave the guest no time to start Gale or galed again.
                time.sleep(scaled(0.05, debug_kernel=0.5))

    def order(self, size=None):
        chance = self.chance
        trick = chance.choice(self.tricks) if self.tricks and chance.random() < 0.15 else honest
        # A server that closes with requests unread resets, which is no honest end of a body.
        may_close = self.tricks and trick not in NEED_FRAMING
        framing = chance.choice(FRAMINGS if may_close else FRAMINGS[:-1])
        size = chance.randint(0, chance.choice(SIZES)) if size is None else size
        self.last = Order(f"{self.name}-{next(self._numbers)}", size, framing, trick.__name__)
        return self.last

    def expect(self, peer, order, method="GET", pause=0):
        """Read a response, which must be the right one or Gale's own error."""
        while (reply := peer.read_head()).status < 200:
            pass
        if reply.status != 200:
            if method != "HEAD":
                assert (reply.status, peer.read_body(reply)) in ERRORS, reply
            return self.count(f"status {reply.status}")
        assert reply["X-Id"] == order.id, f"{order} got the response to {reply['X-Id']}"
        if method != "HEAD":
            time.sleep(pause)
            body, expected = bytearray(), order.download()
            for piece in peer.body_pieces(reply):
                assert expected.startswith(piece, len(body)), f"wrong bytes in {order}"
                body += piece
            assert checksum(body) == reply["X-Checksum"], f"{order} is damaged but looks complete"
        return self.count("whole")


def single(visitor, peer):
    order = visitor.order()
    peer.send(request("GET", order.target, "Connection: close"))
    visitor.expect(peer, order)


def persistent(visitor, peer):
    for _ in range(visitor.chance.randint(2, 8)):
        order, method = visitor.order(), visitor.chance.choice(("GET", "GET", "HEAD"))
        peer.send(request(method, order.target))
        visitor.expect(peer, order, method)


def pipelining(visitor, peer):
    orders = [visitor.order() for _ in range(visitor.chance.randint(2, 6))]
    peer.send(*(request("GET", order.target) for order in orders))
    for order in orders:
        visitor.expect(peer, order)


def _post(visitor, order):
    framing = visitor.chance.choice(("length", "chunked"))
    headers, body = frame(order.upload(), framing, visitor.chance)
    return request("POST", order.target, *headers) + body


def uploading(visitor, peer):
    order = visitor.order()
    peer.send(_post(visitor, order))
    visitor.expect(peer, order)


def halting(visitor, peer):
    order = visitor.order()
    cookie = "Cookie: " + "c" * visitor.chance.choice((10, 1000, 9000))
    for piece in cut(request("GET", order.target, cookie), visitor.chance, 4):
        peer.send(piece)
        time.sleep(0.01)
    visitor.expect(peer, order)


def ancient(visitor, peer):
    """With HTTP/1.0, only the way in which the connection ends shows that a body was cut."""
    order = visitor.order()
    peer.send(f"GET {order.target} HTTP/1.0\r\n\r\n")
    visitor.expect(peer, order)


def tunnelling(visitor, peer):
    order = visitor.order(visitor.chance.randint(1, 20 * KIB))
    peer.send(request("GET", order.target, *WEBSOCKET))
    if (status := peer.read_response().status) != 101:
        assert status >= 500
        return visitor.count(f"status {status}")
    for piece in cut(order.upload(), visitor.chance, 3):
        peer.send(piece)
        assert peer.read(len(piece)) == piece, f"wrong bytes in the tunnel of {order}"
    return visitor.count("whole")


def sluggish(visitor, peer):
    order = visitor.order(4 * LARGE)
    peer.send(request("GET", order.target))
    visitor.expect(peer, order, pause=visitor.chance.choice((0.1, 1.5)))


def quitting(visitor, peer):
    order, chance = visitor.order(), visitor.chance
    message = chance.choice((request("GET", order.target), _post(visitor, order)))
    peer.send(message[: chance.choice((len(message), chance.randrange(len(message))))])
    time.sleep(chance.choice((0, 0.01, 0.1)))
    chance.choice((peer.reset, peer.close))()


def _shared(visitor):
    """One of the orders that all clients have in common, some much more popular than others."""
    chance = random.Random(number := int(SHARED_ORDERS * visitor.chance.random() ** 3))
    harmless = [trick for trick in visitor.tricks if trick not in NEED_FRAMING]
    trick = chance.choice(harmless) if harmless and chance.random() < 0.1 else honest
    size = chance.randint(0, chance.choice(SHARED_SIZES))
    visitor.last = Order(f"shared{number}", size, chance.choice(FRAMINGS[:-1]), trick.__name__)
    return visitor.last


def sharing(visitor, peer):
    for _ in range(visitor.chance.randint(2, 12)):
        order = _shared(visitor)
        peer.send(request("GET", order.target, f"X-Kind: {visitor.chance.randrange(2)}"))
        if visitor.chance.random() < 0.05:
            return peer.reset()
        visitor.expect(peer, order)
    return None


def purging(visitor, peer):
    target = _shared(visitor).target
    peer.send(request("PURGE", visitor.chance.choice((target, target[:9] + "*"))))
    assert peer.read_response().status in (200, 404, 503)
    time.sleep(0.1)


def _over_tls(kind, alpn):
    def client(visitor, peer):
        try:
            kind(visitor, tls.secure(peer, visitor.chance.choice(_contexts(alpn))))
        except ssl.SSLError as error:
            # Gale may give up, but each record that it sends must be sound.
            if error.reason in ("UNEXPECTED_EOF_WHILE_READING", "TLSV1_ALERT_INTERNAL_ERROR"):
                raise EOFError from error
            raise

    client.__name__, client.port = f"{kind.__name__} over TLS", 443
    return client


@functools.cache
def _contexts(alpn):
    return [tls.client_context(*suite, alpn=alpn and [alpn]) for suite in tls.SUITES]


def secured(kinds, alpn=None):
    """The same clients, with TLS on port 443."""
    _contexts(alpn)
    return tuple(_over_tls(kind, alpn) for kind in kinds)


POLITE = (single, persistent, persistent, pipelining, uploading, halting, ancient, tunnelling)
ALL = (*POLITE, persistent, pipelining, uploading, sluggish, sluggish, quitting)
CACHING = (sharing, sharing, sharing, sharing, purging)
