# SPDX-License-Identifier: GPL-2.0
"""The loads under which proxies are compared. docs/performance.md describes each."""

from dataclasses import dataclass

KIB, MIB = 1 << 10, 1 << 20
BROWSER_HEADERS = (
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Language: en-US,en;q=0.5",
    "Accept-Encoding: gzip, deflate, br, zstd",
    "Referer: https://www.example.test/catalogue/" + "garden-tools/" * 10,
    "Sec-Fetch-Dest: document",
    "Sec-Fetch-Mode: navigate",
    "Sec-Fetch-Site: same-origin",
    "Cookie: " + "; ".join(f"cookie{number}={'5f3a9c' * 15}" for number in range(10)),
)
MANY_HEADERS = tuple(f"X-Flag-{number}: {number * 37}" for number in range(80))
LONG_COOKIE = "Cookie: " + "; ".join(f"consent{number}={'b7e1' * 160}" for number in range(10))
LONG_QUERY = "?" + "facet=colour%3Agreen&" * 190


@dataclass(frozen=True)
class Case:
    size: int  # of the response's body, or of a message
    clients: int
    headers: tuple[str, ...] = ()
    path: str = "body"
    query: str = ""
    upload: int = 0  # the size of the request's body
    chunks: int = 0  # into which the upload is cut, or else the response
    websocket: bool = False
    tls: bool = False
    h2: bool = False  # with 16 streams on each connection
    handshake: str = ""  # "full" or "resumed": each request has a connection of its own
    loopback: bool = False  # the origin runs in the guest, and is counted too
    cache: bool = False
    log: bool = False
    site: bool = False  # vhosts and limits; every other request is for a path that is not cached
    refused: bool = False  # the requests are to fail

    @property
    def large(self) -> bool:
        return max(self.size, self.upload) >= 64 * KIB

    @property
    def huge(self) -> bool:
        return max(self.size, self.upload) >= MIB

    @property
    def needs_program(self) -> bool:
        """Its origin is talk.go, and not nginx with a file."""
        return bool(self.upload or self.chunks or self.websocket)


# Those that leave thousands of closed sockets behind come last.
CASES = {
    "small": Case(3, 256),
    "16-clients": Case(3, 16),
    "browser": Case(4 * KIB, 256, BROWSER_HEADERS),
    "many-headers": Case(3, 64, MANY_HEADERS),
    "long-head": Case(3, 64, (LONG_COOKIE,), query=LONG_QUERY),
    "64k": Case(64 * KIB, 64),
    "1m": Case(MIB, 16),
    "post-1k": Case(3, 64, upload=KIB),
    "post-1m": Case(3, 16, upload=MIB),
    "post-chunks": Case(3, 16, upload=128 * KIB, chunks=32),
    "chunks-2k": Case(2 * KIB, 64, chunks=16),
    "chunks-256k": Case(256 * KIB, 16, chunks=32),
    "websocket": Case(64, 64, websocket=True),
    "websocket-32k": Case(32 * KIB, 16, websocket=True),
    "loopback": Case(4 * KIB, 64, loopback=True),
    "hit": Case(3, 256, cache=True),
    "hit-64k": Case(64 * KIB, 64, cache=True),
    "hit-1m": Case(MIB, 16, cache=True),
    "logged": Case(3, 256, log=True),
    "tls": Case(3, 16, tls=True),
    "tls-64k": Case(64 * KIB, 16, tls=True),
    "h2": Case(3, 16, tls=True, h2=True),
    "production": Case(
        8 * KIB, 8, BROWSER_HEADERS, tls=True, h2=True, cache=True, log=True, site=True
    ),
    "4096-clients": Case(3, 4096),
    "churn": Case(3, 64, ("Connection: close",)),
    "handshake": Case(3, 4, tls=True, handshake="full"),
    "resumed": Case(3, 4, tls=True, handshake="resumed"),
}
