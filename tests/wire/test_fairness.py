# SPDX-License-Identifier: GPL-2.0
"""Whatever some peers send, other clients are served and the guest's shell answers."""

import socket
import threading
from contextlib import suppress

import pytest

from kit.faults import setting
from kit.messages import CHUNKED, chunk, request, response
from kit.peer import Peer
from kit.scale import eventually, scaled
from kit.witness import Witness
from lab.guest import GUEST

TINY_CHUNKS = chunk("x") * 10000
FIELDS = [f"X-{number}: {'v' * 200}" for number in range(250)]

# What each peer sends first, and then over and over.
ABUSES = {
    "pipelined requests": (b"", request() * 1000),
    "a byte at a time": (b"", request("GET", "/", *FIELDS)),
    "empty lines": (b"", b"\r\n" * 30000),
    "one-byte chunks": (request("POST", "/sink", CHUNKED), TINY_CHUNKS),
    "one-byte chunks from the server": (request("GET", "/chunks"), None),
    "interim responses from the server": (request("GET", "/hints"), None),
    "new connections": (request(), b""),
}
ENDLESS = {
    "/chunks": (response(200, CHUNKED), TINY_CHUNKS),
    "/hints": (b"", response(103) * 2000),
}


def discard(peer):
    with suppress(OSError):
        while peer.socket.recv(1 << 20):
            pass


def converse(peer):
    while (seen := peer.read_head()).target == "/":
        seen.respond()
    if seen.target == "/sink":
        return discard(peer)
    first, again = ENDLESS[seen.target]
    peer.send(first)
    while True:
        peer.send(again)


def abuse(name, ending):
    first, again = ABUSES[name]
    pieces = [bytes([byte]) for byte in again] if name == "a byte at a time" else [again]
    while not ending.is_set():
        with suppress(OSError), Peer(socket.create_connection((GUEST, 80))) as peer:
            peer.send(first)
            if again is None:
                while not ending.is_set() and peer.socket.recv(1 << 20):
                    pass
            elif again:
                threading.Thread(target=discard, args=(peer,), daemon=True).start()
                while not ending.is_set():
                    for piece in pieces:
                        peer.send(piece)
            peer.reset()


@pytest.mark.parametrize("name", ABUSES)
def test_others_are_served(gale, guest, origin, meanwhile, stack, name):
    # A newcomer waits behind a whole backlog, which must suit the rate at which the kernel accepts.
    backlog = scaled(4096, debug_kernel=64)
    stack.enter_context(setting(guest, "/proc/sys/net/core/somaxconn", backlog))
    gale.serve(origin.serve_connections(converse))
    client, ending = gale.connect(), threading.Event()
    stack.callback(ending.set)
    # Enough of them that each CPU gets one.
    abusers = [meanwhile(abuse, name, ending) for _ in range(6)]

    def clients():
        assert client.ask(request()).body == b"ok"
        with gale.connect() as newcomer:
            assert newcomer.ask(request()).body == b"ok"

    def shell():
        assert guest.busybox("echo here") == "here\n"

    def received():
        counts = gale.perfstat()
        return counts["Client RX bytes"] + counts["Server RX bytes"]

    eventually(lambda: received() > 5000, "the abuse to begin")
    before = received()
    with Witness(clients) as served, Witness(shell) as answered:
        served.wait(10)
        answered.wait(10)
        # Well beyond what the witness itself has sent.
        eventually(lambda: received() - before > 5000 + 400 * served.rounds, "the abuse to go on")
    assert not any(abuser.done() for abuser in abusers)
    print(f"\n{served}\n{answered}")


def test_a_busy_loop_takes_turns_with_a_busy_task(gale, guest, meanwhile, stack):
    gale.load('listen 80; return 200 "ok";')
    client, ending = gale.connect(), threading.Event()
    stack.callback(ending.set)
    for cpu in range(guest.cpus):
        stack.enter_context(guest.start(f"taskset -c {cpu} sha1sum /dev/zero"))
    meanwhile(abuse, "pipelined requests", ending)
    eventually(lambda: gale.count("Loop yields") > 10, "the loop to wait for its turns")
    assert client.ask(request()).body == b"ok"
