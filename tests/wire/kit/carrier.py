# SPDX-License-Identifier: GPL-2.0
"""A client for tests that are written in HTTP/1, which carries each request as an HTTP/2 stream."""

import re
from collections import deque

from kit.http2 import DEFAULT_WINDOW, Session
from kit.messages import CHUNKED, SITE, chunk, lines, raw
from kit.peer import Peer

everywhere = False  # --transport h2c: every clear listener has it, and every client is a Carrier


def with_h2c(configuration):
    """The same configuration, with proto=h2c wherever it names none."""
    if not re.search(r"\blisten\s", configuration):
        configuration += "\nlisten 80;"
    return re.sub(r"\b(listen\s+[^\s;]+)(?![^;]*proto=)", r"\1 proto=h2c", configuration)


def _split(text):
    """The fields of some lines, as HTTP/2 spells them."""
    return [
        (name.lower(), value.strip(" \t")) for name, _, value in (t.partition(":") for t in text)
    ]


def _joined(pairs):
    return [f"{name}: {value}" for name, value in pairs]


def _request(first, fields):
    """The fields for HTTP/2, without those of an HTTP/1 connection."""
    method, target, _ = first.split(" ")
    named = dict(fields)
    pseudo = {
        ":method": method,
        ":scheme": "http",
        ":authority": named.get("host", SITE),
        ":path": target,
    }
    if absolute := re.fullmatch(r"\w+://([^/?]*)/?(.*)", target):
        pseudo |= {":authority": absolute[1], ":path": f"/{absolute[2]}"}
    if "upgrade" in named:
        pseudo |= {":method": "CONNECT", ":protocol": named["upgrade"]}
    dropped = ("host", "connection", "keep-alive", "upgrade", "transfer-encoding")
    kept = [field for field in fields if field[0] not in dropped]
    return [*pseudo.items(), *kept]


class Carrier(Peer):
    """Responses are read in the order of their requests. A stream's reset looks like TCP's."""

    def __init__(self, connection):
        super().__init__(connection)
        self._wire = Peer(connection)
        self._session = None
        self._unsent = bytearray()
        self._sender = self._send_requests()
        self._responses = deque()

    @property
    def session(self):
        self._session = self._session or Session(self._wire, window=4 * DEFAULT_WINDOW)
        return self._session

    def send(self, *parts):
        self._unsent += b"".join(map(raw, parts))
        next(self._sender)

    def _take(self, count):
        taken = bytes(self._unsent[:count])
        del self._unsent[:count]
        return taken

    def _line(self):
        while (end := self._unsent.find(b"\r\n")) < 0:
            yield
        return self._take(end + 2)[:-2].decode("latin-1")

    def _fields(self):
        found = []
        while line := (yield from self._line()):
            found.append(line)
        return _split(found)

    def _send_body(self, stream, length, *, end):
        while length:
            while not self._unsent:
                yield
            length -= len(data := self._take(length))
            stream.send(data, end=end and not length)

    def _send_chunks(self, stream):
        while size := int((yield from self._line()), 16):
            yield from self._send_body(stream, size, end=False)
            yield from self._line()
        if trailers := (yield from self._fields()):
            stream.send_trailers(*_joined(trailers))
        else:
            stream.send(end=True)

    def _send_requests(self):
        """Yields whenever it needs more of the test's bytes."""
        while True:
            first = yield from self._line()
            if first.startswith("PROXY "):
                self._wire.send(first, "\r\n")
                continue
            named = dict(fields := (yield from self._fields()))
            length = 1 << 62 if "upgrade" in named else int(named.get("content-length", 0))
            in_chunks = "transfer-encoding" in named
            stream = self.session.open(_request(first, fields), end=not length and not in_chunks)
            self._responses.append(self._response(stream, first.split(" ")[0], "upgrade" in named))
            if in_chunks:
                yield from self._send_chunks(stream)
            else:
                yield from self._send_body(stream, length, end=True)

    def _response(self, stream, method, upgrades):
        """Yields the bytes of an HTTP/1 response as they come, and None while it needs frames."""
        while stream.interim or not (stream.head or stream.over):
            head = stream.interim.pop(0) if stream.interim else None
            yield head and lines(f"HTTP/1.1 {head.status}", *_joined(head.headers))
        if head := stream.head:
            status = 101 if upgrades and head.status == 200 else head.status
            bare = method == "HEAD" or status in (101, 204, 304)
            framing = [] if bare or head["content-length"] else [CHUNKED]
            yield lines(f"HTTP/1.1 {status}", *_joined(head.headers), *framing)
            while stream.body or not stream.over:
                data = stream.read(len(stream.body))
                yield chunk(data) if data and framing else data or None
        if not stream.ended:
            raise ConnectionResetError(f"the stream was reset with {stream.error!r}")
        if framing:
            yield lines("0", *_joined(stream.trailers))

    def _translate(self):
        """Whether the frames so far have added to `unread`."""
        while self._responses:
            if (data := next(self._responses[0], b"")) is None:
                return False
            self.unread += data
            if data:
                return True
            self._responses.popleft()
        return False

    def receive(self):
        """With no request open there is nothing to wait for, which stands for HTTP/1's FIN."""
        while not self._translate():
            if not self._responses or not (self._wire.unread or self._wire.receive()):
                return False
            self.session.take_frame()
        return True

    def silent(self, seconds=0.3):
        while not self.unread and not self._translate():
            if self.session.silent(seconds):
                return True
        return False
