# SPDX-License-Identifier: GPL-2.0
"""A server that a test scripts step by step, or lets answer by itself."""

import select
import socket
import threading
import time
from contextlib import suppress

from kit.peer import Peer
from kit.scale import patience
from lab.guest import HOST


def echo(request):
    """Answer with the request's target and body."""
    request.respond(body=request.target.encode("latin-1") + request.body)


class Origin:
    """With listening=False it refuses connections until listen()."""

    def __init__(self, address=HOST, port=0, listening=True):
        self.address = address
        self.listener = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.listener.bind((address, port))
        self.port = self.listener.getsockname()[1]
        self.endpoint = f"[{address}]:{self.port}" if ":" in address else f"{address}:{self.port}"
        self.peers = []  # every connection that it has accepted
        self.requests = []  # every request that it has read
        self._idle_closed = set()
        self._threads = []
        self._faults = []
        self._closing = False
        if listening:
            self.listen()

    def listen(self):
        self.listener.listen(4096)
        self.listener.settimeout(patience())

    def accept(self):
        self.peers.append(peer := Peer(self.listener.accept()[0]))
        return peer

    def _between_requests(self, peer):
        return peer.socket.fileno() >= 0 and not peer.in_body and peer not in self._idle_closed

    def _speaker(self, seconds):
        """The connection on which something has come. Gale may open more than it uses."""
        deadline = time.monotonic() + seconds
        while True:
            peers = [peer for peer in self.peers if self._between_requests(peer)]
            if speaker := next((peer for peer in peers if peer.unread), None):
                return speaker
            poll = select.poll()
            for watched in (self.listener, *(peer.socket for peer in peers)):
                poll.register(watched, select.POLLIN)
            if not (ready := dict(poll.poll(max(deadline - time.monotonic(), 0) * 1000))):
                return None
            for peer in peers:
                if peer.socket.fileno() in ready:
                    with suppress(ConnectionResetError):
                        if peer.receive():
                            continue
                    self._idle_closed.add(peer)
            if self.listener.fileno() in ready:
                self.accept()

    def next_speaker(self):
        peer = self._speaker(patience())
        assert peer, "no request reached the server"
        return peer

    def read_head(self):
        """The next request on any connection, without its body. Its `peer` is the connection."""
        self.requests.append(request := self.next_speaker().read_head())
        return request

    def read_request(self):
        request = self.read_head()
        request.peer.read_body(request)
        return request

    def silent(self, seconds=0.3):
        """Whether no new request begins for a while."""
        return self._speaker(seconds) is None

    def serve(self, handler=echo):
        """From now on call handler(request) for each whole request, in a thread per connection."""

        def converse(peer):
            while True:
                self.requests.append(request := peer.read_request())
                handler(request)

        return self.serve_connections(converse)

    def serve_connections(self, handler):
        """From now on call handler(peer) for each connection, and close that when it returns."""

        def converse(peer):
            peer.socket.settimeout(None)
            with peer:
                handler(peer)

        def accept_all():
            self.listener.settimeout(None)
            while not self._closing:
                with suppress(ConnectionError):
                    self._spawn(converse, self.accept())

        self._spawn(accept_all)
        return self

    def _spawn(self, function, *arguments):
        def guarded():
            try:
                function(*arguments)
            except (EOFError, OSError):
                pass  # Gale or the test closed the connection
            except Exception as fault:
                if not self._closing:
                    self._faults.append(fault)

        thread = threading.Thread(target=guarded, daemon=True)
        self._threads.append(thread)
        thread.start()

    def close(self):
        """Stop listening and reset all connections. Raises what a handler raised."""
        self._closing = True
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        if self._threads:
            self._threads[0].join(patience())
        self.listener.close()
        for peer in self.peers:
            peer.reset()
        if self._faults:
            raise self._faults.pop()
