# SPDX-License-Identifier: GPL-2.0
"""A TCP client that sends whatever segments a test asks for."""

import itertools
import socket

from scapy.layers.inet import IP, TCP
from scapy.layers.l2 import Ether

from kit.scale import patience
from lab.guest import GUEST, GUEST_MAC, HOST_MAC, TAP

ADDRESS = "192.0.2.99"  # the host does not have it, so its own TCP stays out of the way
ETH_P_IP = 0x0800
_ports = itertools.count(20000)


class SegmentClient:
    def __init__(self, guest):
        guest.busybox(f"arp -s {ADDRESS} {HOST_MAC}")
        self.link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self.link.bind((TAP, ETH_P_IP))
        self.link.settimeout(patience())
        self.port = next(_ports)
        self.expected = 0
        self.received = b""
        self.send(-1, flags="S", options=[("MSS", 1460), ("SAckOK", b"")])
        accepted = self._next()
        assert accepted.flags == "SA"
        self.expected = accepted.seq + 1
        self.send(0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.link.close()

    def send(self, offset, data=b"", flags="A", **fields):
        """Send a segment whose data lies at this offset of the client's stream."""
        segment = TCP(sport=self.port, dport=80, flags=flags, window=65535, **fields)
        segment.seq, segment.ack = 1000 + offset, self.expected % 2**32
        frame = Ether(src=HOST_MAC, dst=GUEST_MAC) / IP(src=ADDRESS, dst=GUEST) / segment / data
        self.link.send(bytes(frame))

    def _next(self):
        while True:
            frame = Ether(self.link.recv(1 << 17))
            if TCP in frame and (frame[IP].dst, frame[TCP].dport) == (ADDRESS, self.port):
                return frame[TCP]

    def _take(self):
        segment = self._next()
        if segment.seq == self.expected % 2**32:
            self.received += bytes(segment.payload)
            self.expected += len(segment.payload)
        return segment

    def read_until(self, ending):
        while not self.received.endswith(ending):
            assert not self._take().flags.R, "the connection was reset"
        return self.received

    def wait_for_reset(self):
        while not self._take().flags.R:
            pass
