# SPDX-License-Identifier: GPL-2.0
"""One end of a TCP connection. It reads HTTP strictly, so whatever Gale sends is also checked."""

import fcntl
import re
import select
import socket
import struct
import termios
import time
from contextlib import suppress

from kit.messages import Message, raw
from kit.scale import patience

TOKEN = r"[-!#$%&'*+.^_`|~0-9A-Za-z]+"
TEXT = r"[\t\x20-\x7e\x80-\xff]*"
FIRST_LINE = re.compile(rf"HTTP/1\.[01] \d{{3}}( {TEXT})?|{TOKEN} [!-~\x80-\xff]+ HTTP/1\.1")
HEADER = re.compile(rf"({TOKEN}):({TEXT})")


class Peer:
    def __init__(self, connection):
        self.socket = connection
        self.socket.settimeout(patience())
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread = bytearray()
        self.in_body = False  # a head was read, and its body not yet to the end

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def send(self, *parts):
        """Send the parts in one write."""
        data = memoryview(b"".join(map(raw, parts)))
        while data:
            data = data[self.socket.send(data) :]

    def send_apart(self, *parts):
        """Send each part once the one before is acknowledged. Use the `quick_acks` fixture."""
        for part in parts:
            deadline = time.monotonic() + patience()
            while self.unacknowledged():
                assert time.monotonic() < deadline, "a segment was never acknowledged"
                time.sleep(0.0002)
            self.send(part)

    def unacknowledged(self):
        return struct.unpack("i", fcntl.ioctl(self.socket, termios.TIOCOUTQ, bytes(4)))[0]

    def send_until_blocked(self, blocks, quiet=1.0):
        """Send blocks until the other end takes nothing for a while. Returns the unsent rest."""
        for block in blocks:
            data = memoryview(block)
            while data:
                if not self._ready(select.POLLOUT, quiet):
                    return bytes(data)
                data = data[self.socket.send(data) :]
        raise AssertionError("the other end took everything")

    def finish(self):
        """Send a FIN and keep reading."""
        self.socket.shutdown(socket.SHUT_WR)

    def close(self):
        self.socket.close()

    def reset(self):
        with suppress(OSError):
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            # Wakes any thread that reads this socket.
            self.socket.shutdown(socket.SHUT_RD)
        self.close()

    def _ready(self, event, seconds):
        poll = select.poll()
        poll.register(self.socket, event)
        return bool(poll.poll(seconds * 1000))

    def silent(self, seconds=0.3):
        """Whether neither data nor a close comes for a while."""
        return not self.unread and not self._ready(select.POLLIN, seconds)

    def receive(self):
        """Add to `unread`. False at a FIN."""
        data = self.socket.recv(1 << 20)
        self.unread += data
        return bool(data)

    def _receive_more(self):
        if not self.receive():
            raise EOFError(f"the connection was closed after {bytes(self.unread[-200:])}")

    def read_some(self, most):
        if not self.unread:
            self._receive_more()
        data = bytes(self.unread[:most])
        del self.unread[:most]
        return data

    def read(self, count):
        while len(self.unread) < count:
            self._receive_more()
        return self.read_some(count) if count else b""

    def read_line(self):
        while (end := self.unread.find(b"\r\n")) < 0:
            self._receive_more()
        return self.read(end + 2)[:-2].decode("latin-1")

    def read_to_end(self):
        """All that still comes, and how it ends: "fin" or "reset"."""
        try:
            while self.receive():
                pass
            ending = "fin"
        except ConnectionResetError:
            ending = "reset"
        return self.read(len(self.unread)), ending

    def expect_fin(self):
        """The other end sends nothing more, and closes in order."""
        assert self.read_to_end() == (b"", "fin")

    def expect_end(self):
        """The other end sends nothing more, and closes or resets."""
        assert self.read_to_end()[0] == b""

    def _read_headers(self):
        headers = []
        while line := self.read_line():
            header = HEADER.fullmatch(line)
            assert header, f"malformed header {line!r}"
            headers.append((header[1], header[2].strip(" \t")))
        return headers

    def read_head(self):
        line = self.read_line()
        assert FIRST_LINE.fullmatch(line), f"malformed first line {line!r}"
        message = Message(self, line, self._read_headers())
        framing = message.values("Content-Length") + message.values("Transfer-Encoding")
        assert len(framing) <= 1, f"ambiguous framing {framing}"
        self.in_body = framing not in ([], ["0"])
        return message

    def _pieces(self, length):
        while length:
            yield (piece := self.read_some(length))
            length -= len(piece)

    def body_pieces(self, message):
        """Yield the decoded body as it arrives, then set the message's trailers."""
        if encoding := message["Transfer-Encoding"]:
            assert encoding.lower() == "chunked"
            while True:
                size = self.read_line()
                assert re.fullmatch("[0-9a-fA-F]+", size), f"malformed chunk size {size!r}"
                if not int(size, 16):
                    break
                yield from self._pieces(int(size, 16))
                assert self.read_line() == ""
            message.trailers = self._read_headers()
        elif length := message["Content-Length"]:
            yield from self._pieces(int(length))
        elif message.line.startswith("HTTP/"):
            while self.unread or self.receive():
                yield self.read(len(self.unread))
        self.in_body = False

    def read_body(self, message):
        message.body = b"".join(self.body_pieces(message))
        return message.body

    def read_request(self):
        message = self.read_head()
        self.read_body(message)
        return message

    def read_response(self, method="GET"):
        """The next response, whole. A 1xx is one too."""
        message = self.read_head()
        if method != "HEAD" and message.status >= 200 and message.status not in (204, 304):
            self.read_body(message)
        return message

    def ask(self, *parts):
        """Send a request and read the response."""
        self.send(*parts)
        return self.read_response()
