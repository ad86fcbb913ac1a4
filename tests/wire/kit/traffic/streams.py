# SPDX-License-Identifier: GPL-2.0
"""The kinds of HTTP/2 client. They need a listener with proto=h2c."""

import time

from kit.http2 import Error, Session, fields
from kit.scale import KIB
from kit.traffic.clients import ERRORS
from kit.traffic.order import checksum, cut

# The ways in which Gale may fail a client that has done no wrong.
BLAMELESS = (Error.NONE, Error.INTERNAL, Error.REFUSED, Error.CANCEL)


def _connect(visitor, peer):
    return Session(peer, window=visitor.chance.choice((4 * KIB, 64 * KIB, 1024 * KIB)))


def _ask(visitor, session):
    order, chance = visitor.order(), visitor.chance
    if chance.random() < 0.7:
        cookie = "cookie: " + "c" * chance.choice((10, 10, 1000, 9000))
        return order, session.open(fields("GET", order.target, cookie))
    body = order.upload()
    length = chance.choice((len(body), None))
    stream = session.post(order.target, f"x-checksum: {checksum(body)}", length=length)
    for piece in cut(body, chance, 4):
        stream.send(piece)
    if chance.random() < 0.2:
        stream.send_trailers("x-last: 1")
    else:
        stream.send(end=True)
    return order, stream


def _expect(visitor, order, stream):
    try:
        stream.session.until(lambda: stream.over)
    finally:
        assert all(error in BLAMELESS for _, error in stream.session.goaways)
    reply = stream.head
    if reply and reply.status == 200:
        assert reply["X-Id"] == order.id, f"{order} got the response to {reply['X-Id']}"
        assert order.download().startswith(stream.body), f"wrong bytes in {order}"
    if not stream.ended:
        assert stream.error in BLAMELESS[1:], f"{order} was reset with {stream.error!r}"
        return visitor.count("reset")
    if reply.status != 200:
        assert (reply.status, bytes(stream.body)) in ERRORS, reply
        return visitor.count(f"status {reply.status}")
    assert checksum(stream.body) == reply["X-Checksum"], f"{order} is damaged but looks complete"
    return visitor.count("whole")


def multiplexing(visitor, peer):
    session = _connect(visitor, peer)
    for _ in range(visitor.chance.randint(1, 3)):
        for asked in [_ask(visitor, session) for _ in range(visitor.chance.randint(1, 6))]:
            _expect(visitor, *asked)


def cancelling(visitor, peer):
    session, chance = _connect(visitor, peer), visitor.chance
    kept, *others = [_ask(visitor, session) for _ in range(chance.randint(2, 6))]
    for _, stream in others:
        time.sleep(chance.choice((0, 0.01, 0.1)))
        stream.reads = False
        if chance.random() < 0.7:
            stream.cancel()
    _expect(visitor, *kept)
    chance.choice((peer.reset, peer.close))()


def tunnelling_stream(visitor, peer):
    order = visitor.order(visitor.chance.randint(1, 100 * KIB))
    stream = _connect(visitor, peer).websocket(order.target)
    for piece in cut(order.upload(), visitor.chance, 3):
        stream.send(piece)
        echoed = stream.read(len(piece))
        if stream.over:
            return visitor.count("reset")
        assert echoed == piece, f"wrong bytes in the tunnel of {order}"
    return visitor.count("whole")


POLITE = (multiplexing, multiplexing, tunnelling_stream)
ALL = (*POLITE, cancelling)
