# SPDX-License-Identifier: GPL-2.0
"""TLS for a Peer, with the bytes on the wire in the test's hands."""

import functools
import socket
import ssl
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from kit.messages import SITE
from lab.certificates import Authority
from lab.guest import GUEST, HOST

everywhere = False  # --transport tls: port 80 speaks TLS, and so does every client

# Python cannot choose among the ciphers of TLS 1.3; test_tls_clients.py does.
SUITES = [("1.3", None), ("1.2", "AES128+AESGCM"), ("1.2", "AES256+AESGCM"), ("1.2", "CHACHA20")]

_folder = tempfile.TemporaryDirectory(prefix="gale-certificates-")


@functools.cache
def authority(name="Test"):
    """One below a root, so that every certificate needs its chain."""
    folder = Path(_folder.name)
    return Authority(folder, name, Authority(folder, f"{name} root"))


@functools.cache
def certificate(*names, kind="ecdsa"):
    return authority().issue(*(names or (SITE, GUEST, HOST)), kind=kind)


def with_https(configuration):
    """The same, with TLS on port 80. A ticket would arrive where a test expects silence."""
    lines = f"listen 80 proto=https; {certificate().directives} tls_tickets off;"
    return configuration.replace("listen 80;", lines)


def client_context(version=None, cipher=None, *, alpn=None, identity=None):
    """`version` is "1.2" or "1.3". Python can choose a cipher only for 1.2."""
    context = ssl.create_default_context(cafile=authority().root)
    context.check_hostname = False
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    if version:
        chosen = ssl.TLSVersion[f"TLSv{version.replace('.', '_')}"]
        context.minimum_version = context.maximum_version = chosen
    if cipher:
        context.set_ciphers(cipher)
    if alpn:
        context.set_alpn_protocols(alpn)
    if identity:
        context.load_cert_chain(identity.path, identity.key)
    return context


def server_context(identity, version=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(identity.path, identity.key)
    if version == "1.2":
        context.maximum_version = ssl.TLSVersion.TLSv1_2
    return context


def records(data):
    """Split bytes into whole records."""
    while data:
        length = 5 + int.from_bytes(data[3:5])
        yield data[:length]
        data = data[length:]


class Tls:
    """Stands in for a socket. One thread may send while another receives.

    A FIN without close_notify raises ssl.SSLError.
    """

    def __init__(self, connection, context, **options):
        self.raw = connection
        self.received = bytearray()  # the last MiB or so of the wire
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.session = context.wrap_bio(self._incoming, self._outgoing, **options)
        self._lock = threading.Lock()
        self._ended = False

    def __getattr__(self, name):
        return getattr(self.raw, name)

    def _fill(self):
        data = self.raw.recv(1 << 18)
        self.received[: -(1 << 20)] = b""
        self.received += data
        with self._lock:
            self._incoming.write(data) if data else self._incoming.write_eof()

    def shake(self, send=None):
        """Run the handshake. What is left to send at its end goes out with the next seal()."""
        while True:
            try:
                return self.session.do_handshake()
            except ssl.SSLWantReadError:
                (send or self.raw.sendall)(self._outgoing.read())
                self._fill()

    def has_unread(self):
        return bool(self._incoming.pending)

    def seal(self, data=b""):
        """The records for this data, which the caller must send."""
        with self._lock:
            if data:
                self.session.write(data)
            return self._outgoing.read()

    def send(self, data):
        self.raw.sendall(self.seal(data := data[: 1 << 16]))
        return len(data)

    def sendall(self, data):
        self.raw.sendall(self.seal(data))

    def recv(self, _):
        """Returns all that can be decrypted, so that polling the socket tells the truth."""
        data = bytearray()
        while True:
            with self._lock:
                try:
                    while piece := self.session.read(1 << 14):
                        data += piece
                    self._ended = True
                except ssl.SSLZeroReturnError:
                    self._ended = True
                except ssl.SSLWantReadError:
                    pass
            if data or self._ended:
                return bytes(data)
            self._fill()

    def notify_close(self):
        with self._lock, suppress(ssl.SSLWantReadError):
            self.session.unwrap()
        self.sendall(b"")

    def shutdown(self, how):
        if how == socket.SHUT_WR:
            self.notify_close()
        self.raw.shutdown(how)


def secure(peer, context=None, name=SITE, **options):
    """Run a handshake on a Peer's connection, and let it speak TLS from then on."""
    peer.socket = Tls(peer.socket, context or client_context(), server_hostname=name, **options)
    peer.socket.shake()
    peer.socket.sendall(b"")
    return peer
