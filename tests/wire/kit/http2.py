# SPDX-License-Identifier: GPL-2.0
"""An HTTP/2 client that sends any frame it is told to, and checks all that Gale sends."""

import re
import struct
from enum import IntEnum

import hpack

from kit.messages import SITE, Message, raw
from kit.peer import TEXT, TOKEN

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS, PUSH_PROMISE, PING, GOAWAY = range(8)
WINDOW_UPDATE, CONTINUATION, PRIORITY_UPDATE = 8, 9, 16
END_STREAM, ACK, END_HEADERS, PADDED = 1, 1, 4, 8
TABLE_SIZE, MAX_STREAMS, INITIAL_WINDOW, LIST_SIZE, CONNECT_PROTOCOL = 1, 3, 4, 6, 8
MAX_FRAME, DEFAULT_WINDOW, LARGEST = 16384, 65535, 2**31 - 1
OF_THE_CONNECTION = ("connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade")


class Error(IntEnum):
    NONE = 0
    PROTOCOL = 1
    INTERNAL = 2
    FLOW_CONTROL = 3
    STREAM_CLOSED = 5
    FRAME_SIZE = 6
    REFUSED = 7
    CANCEL = 8
    COMPRESSION = 9
    CALM = 11


def word(number):
    return struct.pack(">I", number)


def frame(kind, flags=0, stream=0, payload=b""):
    return word(len(payload))[1:] + bytes((kind, flags)) + word(stream) + raw(payload)


def settings(values):
    return frame(SETTINGS, payload=b"".join(struct.pack(">HI", *pair) for pair in values.items()))


def pairs(*lines):
    """Fields from "name: value" lines."""
    return [tuple(line.split(": ", 1)) for line in lines]


def fields(method="GET", path="/", *lines, authority=SITE):
    pseudo = {":method": method, ":scheme": "http", ":authority": authority, ":path": path}
    return [*(pair for pair in pseudo.items() if pair[1] is not None), *pairs(*lines)]


class Stream:
    def __init__(self, session, number):
        self.session, self.id = session, number
        self.interim, self.head, self.trailers = [], None, []
        self.body = bytearray()
        self.ended = False
        self.error = None  # of Gale's RST_STREAM
        self.credit = session.settings.get(INITIAL_WINDOW, DEFAULT_WINDOW)  # for what it sends
        self.window = session.window_of_streams  # for what Gale sends
        self.reads = True  # whether it opens its window again

    @property
    def over(self):
        return self.ended or self.error is not None

    def room(self):
        return min(self.credit, self.session.credit, MAX_FRAME)

    def send(self, data=b"", *, end=False):
        """Send data as the windows allow. A reset cuts that short."""
        session, rest = self.session, memoryview(raw(data))
        while rest or end:
            session.until(lambda: not rest or self.room() > 0 or self.error is not None)  # noqa: B023
            if self.error is not None:
                return
            piece = rest[: self.room()]
            rest = rest[len(piece) :]
            self.credit -= len(piece)
            session.credit -= len(piece)
            session.send(frame(DATA, end and not rest, self.id, bytes(piece)))
            end = end and bool(rest)

    def fill_window(self):
        """Send until Gale gives no more credit. Returns how much that was."""
        sent = 0
        while self.room() or not self.session.silent(1):
            sent += (room := self.room())
            self.send(bytes(room))
        return sent

    def send_trailers(self, *lines):
        self.session.send(self.session.block(self.id, pairs(*lines), END_STREAM))

    def grant(self, count):
        self.window += count
        self.session.send(frame(WINDOW_UPDATE, 0, self.id, word(count)))

    def cancel(self):
        self.session.send(frame(RST_STREAM, 0, self.id, word(Error.CANCEL)))

    def read_head(self):
        self.session.until(lambda: self.head or self.over)
        assert self.head, f"the stream was reset with {self.error!r}"
        return self.head

    def read(self, count):
        self.session.until(lambda: len(self.body) >= count or self.over)
        data = bytes(self.body[:count])
        del self.body[:count]
        return data

    def read_response(self):
        self.session.until(lambda: self.over)
        assert self.ended, f"the stream was reset with {self.error!r}"
        self.head.body, self.head.trailers = bytes(self.body), self.trailers
        return self.head

    def read_reset(self):
        self.session.until(lambda: self.error is not None)
        return self.error

    def take_fields(self, found):
        assert not self.over, "a header block behind the stream's end"
        status = found.pop(0)[1] if found and found[0][0] == ":status" else None
        for name, value in found:
            assert re.fullmatch(TOKEN, name) and name == name.lower(), f"malformed name {name!r}"
            assert re.fullmatch(TEXT, value) and value == value.strip(" \t"), f"bad {value!r}"
            assert name not in OF_THE_CONNECTION
        assert (status is None) == bool(self.head)
        if self.head:
            self.trailers = found
        elif int(status) < 200:
            self.interim.append(Message(self, f"HTTP/2 {status}", found))
        else:
            self.head = Message(self, f"HTTP/2 {status}", found)


class Session:
    """With greet=False the test sends the preface. `window` is each stream's first."""

    def __init__(self, peer, *, window=DEFAULT_WINDOW, greet=True):
        self.peer = peer
        self.encoder, self.decoder = hpack.Encoder(), hpack.Decoder(1 << 22)
        self.streams, self.next_id = {}, 1
        self.settings = {}  # Gale's
        self.credit, self.window, self.window_of_streams = DEFAULT_WINDOW, DEFAULT_WINDOW, window
        self.goaways = []  # (last stream, error)
        self.pings = []  # Gale's, while `answers_pings` is off
        self.answers_pings = True
        self.pongs = 0
        self.turns = []  # the stream of each DATA frame
        self.blocks = []  # as they came
        if greet:
            self.send(PREFACE, settings({INITIAL_WINDOW: window}))
            self.grant(LARGEST - DEFAULT_WINDOW)
            self.until(lambda: self.settings)

    def send(self, *frames):
        self.peer.send(*frames)

    def grant(self, count):
        self.window += count
        self.send(frame(WINDOW_UPDATE, 0, 0, word(count)))

    def block(self, number, found, flags):
        """The frames of a header block. `found` is fields, or bytes that are encoded already."""
        if not isinstance(found, bytes):
            found = self.encoder.encode([(raw(name), raw(value)) for name, value in found])
        frames, kind = b"", HEADERS
        while len(found) > MAX_FRAME:
            frames += frame(kind, flags, number, found[:MAX_FRAME])
            found, kind, flags = found[MAX_FRAME:], CONTINUATION, 0
        return frames + frame(kind, flags | END_HEADERS, number, found)

    def prepare(self, found, *, end=True):
        """A new stream, and the frames that would open it."""
        self.streams[self.next_id] = stream = Stream(self, self.next_id)
        self.next_id += 2
        return stream, self.block(stream.id, found, END_STREAM if end else 0)

    def open(self, found, *, end=True):
        stream, frames = self.prepare(found, end=end)
        self.send(frames)
        return stream

    def get(self, path="/", *lines):
        return self.open(fields("GET", path, *lines))

    def post(self, path="/", *lines, length=None):
        """The caller sends the body."""
        lines += () if length is None else (f"content-length: {length}",)
        return self.open(fields("POST", path, *lines), end=False)

    def websocket(self, path="/", *lines):
        found = fields("CONNECT", path, ":protocol: websocket", "sec-websocket-version: 13", *lines)
        return self.open(found, end=False)

    def until(self, condition):
        while not condition():
            self.take_frame()

    def silent(self, seconds=0.3):
        """Whether no frame comes for a while. One that does is taken."""
        if not (silent := self.peer.silent(seconds)):
            self.take_frame()
        return silent

    def sync(self):
        """Wait until Gale has read all that was sent."""
        goal = self.pongs + 1
        self.send(frame(PING, payload=bytes(8)))
        self.until(lambda: self.pongs == goal)

    def read_goaway(self):
        """The error of the last GOAWAY, behind which the connection ends in order."""
        while self.peer.unread or self.peer.receive():
            self.take_frame()
        return self.goaways[-1][1]

    def _read_frame(self):
        size, kind, flags, number = struct.unpack(">IBBI", b"\0" + self.peer.read(9))
        assert size <= MAX_FRAME
        return kind, flags, number, self.peer.read(size)

    def _take_block(self, stream, flags, block):
        while not flags & END_HEADERS:
            kind, flags, number, more = self._read_frame()
            assert (kind, number) == (CONTINUATION, stream.id)
            block += more
        self.blocks.append(block)
        found = self.decoder.decode(block, raw=True)
        stream.take_fields(
            [(name.decode("latin-1"), text.decode("latin-1")) for name, text in found]
        )

    def _take_data(self, stream, data):
        assert stream.head and not stream.over
        stream.window -= len(data)
        self.window -= len(data)
        assert not data or min(stream.window, self.window) >= 0, "a window is overrun"
        stream.body += data
        self.turns.append(stream.id)
        if data and stream.reads and stream.window <= self.window_of_streams // 2:
            stream.grant(max(self.window_of_streams - stream.window, len(data)))

    def take_frame(self):
        kind, flags, number, payload = self._read_frame()
        stream = self.streams[number] if number else None
        assert self.settings or kind == SETTINGS
        if kind == DATA:
            self._take_data(stream, payload)
        elif kind == HEADERS:
            self._take_block(stream, flags, payload)
        elif kind == RST_STREAM:
            stream.error = Error(int.from_bytes(payload)) if stream.error is None else stream.error
        elif kind == WINDOW_UPDATE:
            (stream or self).credit += int.from_bytes(payload)
        elif kind == GOAWAY:
            last, error = struct.unpack_from(">II", payload)
            self.goaways.append((last, Error(error)))
        elif kind == SETTINGS and not flags & ACK:
            self.settings.update(struct.iter_unpack(">HI", payload))
            self.send(frame(SETTINGS, ACK))
        elif kind == PING and flags & ACK:
            self.pongs += 1
        elif kind == PING and self.answers_pings:
            self.send(frame(PING, ACK, 0, payload))
        elif kind == PING:
            self.pings.append(payload)
        else:
            assert kind == SETTINGS
        if kind in (DATA, HEADERS) and flags & END_STREAM:
            stream.ended = True
