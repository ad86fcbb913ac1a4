# SPDX-License-Identifier: GPL-2.0
"""Gale as a test sees it: loaded with few words, and asked about its counters."""

import re
import socket

from kit import carrier, tls
from kit.peer import Peer
from kit.scale import eventually, patience
from lab.gale import Module
from lab.guest import GUEST
from lab.host import ROOT

URL = f"http://{GUEST}"

# The name of each failure, with its status and text.
REASONS = {
    name: (int(status), text)
    for name, status, text in re.findall(
        r'X\(\w+, (\w+), (\d+), "(.*)"\)', (ROOT / "lib/reason.h").read_text()
    )
}


class Proxy(Module):
    def __init__(self, guest, binary):
        super().__init__(guest, binary)
        self.clients = []

    def load(self, text, parameters=""):
        text = carrier.with_h2c(text) if carrier.everywhere else text
        super().load(tls.with_https(text) if tls.everywhere else text, parameters)
        if tls.everywhere:
            self.start_galed()

    def set_state(self, state):
        if carrier.everywhere:
            self.config.write_text(carrier.with_h2c(self.config.read_text()))
        if tls.everywhere:
            self.config.write_text(tls.with_https(self.config.read_text()))
        super().set_state(state)

    def serve_tls(self, origin, directives="", *, certificate=None, parameters=""):
        """Like serve(), with TLS on port 443 too, and with galed."""
        lines = f"listen 443 proto=https; {(certificate or tls.certificate()).directives}"
        self.serve(origin, f"{lines}\n{directives}", parameters=parameters)
        return self.start_galed()

    def connect_tls(self, *arguments, **options):
        """A new client of port 443, after its handshake. The arguments go to tls.secure()."""
        return tls.secure(self.connect(port=443), *arguments, **options)

    def serve(self, origin, directives="", *, server="", parameters=""):
        """Load Gale on port 80 in front of one origin. `server` is the rest of its line."""
        self.load(f"listen 80;\nserver {origin.endpoint} {server};\n{directives}\n", parameters)

    def connect(self, address=GUEST, port=80, *, source=None, receive_buffer=None):
        """A new client, which is closed at the test's end."""
        connection = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        self.clients.append(client := (carrier.Carrier if carrier.everywhere else Peer)(connection))
        if receive_buffer:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        if source:
            connection.bind((source, 0))
        connection.settimeout(patience())
        connection.connect((address, port))
        return tls.secure(client) if tls.everywhere else client

    def refuses(self, address=GUEST, port=80):
        try:
            self.connect(address, port).close()
        except (ConnectionRefusedError, ConnectionResetError) as error:
            return isinstance(error, ConnectionRefusedError)
        return False

    def count(self, label):
        return self.perfstat()[label]

    def own_memory(self):
        """The bytes in use, without the sockets' queues."""
        counts = self.perfstat()
        return counts["Memory used"] - counts["Memory in sockets"]

    def wait_for(self, label, value):
        eventually(lambda: self.count(label) == value, f"{label} to be {value}")

    def failures(self):
        """The failure counters that are not zero, by name."""
        counts = self.perfstat()
        return {name: count for name in REASONS if (count := counts[f"Failures {name}"])}

    def expect_failure(self, name, times=1):
        eventually(lambda: self.count(f"Failures {name}") >= times, f"the failure {name}")
        assert self.count(f"Failures {name}") == times

    def expect_error(self, client, status, name):
        """The client's next response is Gale's own, for this reason, and that is counted once."""
        reply = client.read_response()
        assert (reply.status, reply.body.decode().count(REASONS[name][1])) == (status, 1), (
            reply.body
        )
        assert reply["Content-Type"].startswith("text/plain")
        self.expect_failure(name)
        return reply

    def wait_until_idle(self):
        """Wait until no request is under way."""
        self.wait_for("Exchanges active", 0)
        self.wait_for("Attempts active", 0)

    def close_clients(self):
        while self.clients:
            self.clients.pop().reset()
