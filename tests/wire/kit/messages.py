# SPDX-License-Identifier: GPL-2.0
"""HTTP/1 messages: the bytes to send, and what was received."""

from dataclasses import dataclass, field
from http import HTTPStatus

SITE = "example.test"


def raw(text):
    """Bytes as they are, and a str with each character as one byte."""
    return text.encode("latin-1") if isinstance(text, str) else text


def lines(*texts):
    """These lines and then an empty one."""
    return b"".join(raw(text) + b"\r\n" for text in (*texts, ""))


def _message(first, headers, body):
    length = [] if body is None else [f"Content-Length: {len(body)}"]
    return lines(first, *headers, *length) + raw(body or b"")


def request(method="GET", target="/", *headers, body=None):
    """An HTTP/1.1 request with a Host, and with a Content-Length if it is given a body."""
    return _message(f"{method} {target} HTTP/1.1", (f"Host: {SITE}", *headers), body)


def response(status=200, *headers, body=None):
    """An HTTP/1.1 response, with a Content-Length if it is given a body."""
    return _message(f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", headers, body)


CHUNKED = "Transfer-Encoding: chunked"


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), raw(data))


def chunked(*pieces, trailers=()):
    """A whole chunked body."""
    return b"".join(map(chunk, pieces)) + lines("0", *trailers)


@dataclass
class Message:
    peer: object = field(repr=False)  # the connection that it came on
    line: str
    headers: list[tuple[str, str]]
    body: bytes = field(default=b"", repr=False)
    trailers: list[tuple[str, str]] = field(default_factory=list)

    @property
    def method(self):
        return self.line.split(" ")[0]

    @property
    def target(self):
        return self.line.split(" ")[1]

    @property
    def status(self):
        return int(self.line.split(" ")[1])

    def values(self, name):
        return [value for key, value in self.headers if key.lower() == name.lower()]

    def __getitem__(self, name):
        """A header's value, with several lines joined as a list; None if it is absent."""
        return ", ".join(values) if (values := self.values(name)) else None

    def respond(self, status=200, *headers, body=b"ok"):
        """Answer this request. With body=None no Content-Length is added."""
        self.peer.send(response(status, *headers, body=body))
