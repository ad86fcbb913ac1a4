# SPDX-License-Identifier: GPL-2.0
"""Many connections that each send something and then do nothing. Processes of their own hold them,
since one process may not be allowed so many files."""

import multiprocessing
import socket
import struct
from contextlib import ExitStack, suppress

from kit.scale import patience
from lab.guest import GUEST, OTHER_HOSTS

PER_PROCESS = 5000


def _send(connection, message):
    with suppress(ConnectionError):
        connection.sendall(message)


def _hold(pipe, source, count, message):
    held = []
    for port in range(10000, 10000 + count):
        held.append(connection := socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 17)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 13)
        connection.settimeout(3 * patience())
        connection.bind((source, port))
        connection.connect((GUEST, 80))
        _send(connection, message)
    while True:
        pipe.send("done")
        message = pipe.recv()
        for connection in held:
            _send(connection, message)


class Crowd(ExitStack):
    """Its connections are reset when it is closed."""

    def __init__(self):
        super().__init__()
        self._pipes = []

    def send(self, message):
        """All send at once."""
        for pipe in self._pipes:
            pipe.send(message)
        for pipe in self._pipes:
            pipe.recv()

    def gather(self, count, message=b""):
        """One after the other connects and sends the message."""
        # Not forked: a child would keep the test's other connections open.
        context = multiprocessing.get_context("spawn")
        sources = iter(OTHER_HOSTS)
        for first in range(0, count, PER_PROCESS):
            ours, theirs = context.Pipe()
            share = (next(sources), min(PER_PROCESS, count - first), message)
            process = context.Process(target=_hold, args=(theirs, *share), daemon=True)
            process.start()
            theirs.close()
            self._pipes.append(self.enter_context(ours))
            self.callback(process.join)
            self.callback(process.kill)
            ours.recv()
