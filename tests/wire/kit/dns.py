# SPDX-License-Identifier: GPL-2.0
"""A DNS server on the host's end of the link, which the guest asks instead of any other."""

import ipaddress
import os
import socketserver
import struct
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager

from lab.guest import HOST

A, CNAME, AAAA = 1, 5, 28
SILENT, SERVFAIL, NXDOMAIN = "silent", 2, 3
LONGEST_DATAGRAM = 512


def _encode(name):
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def _record(name, kind, ttl, data):
    return _encode(name) + struct.pack("!HHIH", kind, 1, ttl, len(data)) + data


class Zone:
    """`faults` maps A or AAAA to SILENT or SERVFAIL. `asked` counts queries by name and type."""

    def __init__(self, files):
        self.faults, self.asked = {}, Counter()
        self.resolv_conf, self.hosts = files
        self._addresses, self._aliases = {}, {}

    def set(self, name, *addresses, ttl=1):
        self._addresses[name] = (ttl, [ipaddress.ip_address(each).packed for each in addresses])

    def alias(self, name, target, ttl=1):
        self._aliases[name] = (ttl, target)

    def remove(self, name):
        del self._addresses[name]

    def _find(self, name, kind):
        records = []
        if name in self._aliases:
            ttl, target = self._aliases[name]
            records.append(_record(name, CNAME, ttl, _encode(target)))
            name = target
        if not (entry := self._addresses.get(name)):
            return NXDOMAIN, records
        ttl, addresses = entry
        size = 4 if kind == A else 16
        return 0, records + [_record(name, kind, ttl, one) for one in addresses if len(one) == size]

    def answer(self, query, longest):
        labels, at = [], 12
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length].decode().lower())
            at += 1 + length
        name, kind = ".".join(labels), int.from_bytes(query[at + 1 : at + 3])
        self.asked[name, kind] += 1
        if (fault := self.faults.get(kind)) == SILENT:
            return None
        code, records = (fault, []) if fault else self._find(name, kind)
        cut = at + 5 + sum(map(len, records)) > longest
        records = [] if cut else records
        head = struct.pack("!HHHHH", 0x8180 | cut << 9 | code, 1, len(records), 0, 0)
        return query[:2] + head + query[12 : at + 5] + b"".join(records)


class _Datagrams(socketserver.BaseRequestHandler):
    def handle(self):
        query, channel = self.request
        if answer := self.server.zone.answer(query, LONGEST_DATAGRAM):
            channel.sendto(answer, self.client_address)


class _Streams(socketserver.StreamRequestHandler):
    def handle(self):
        while length := int.from_bytes(self.rfile.read(2)):
            if answer := self.server.zone.answer(self.rfile.read(length), 0xFFFF):
                self.wfile.write(len(answer).to_bytes(2) + answer)


class _StreamServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


def _replace(stack, guest, path, text):
    """Where the host's file is a link into /run, the guest has to make the link's target."""
    own, covered = guest.scratch / os.path.basename(path), f"/host{os.path.realpath(path)}"
    own.write_text(text)
    own.chmod(0o644)
    guest.busybox(
        f"[ -e {covered} ] || {{ mkdir -p {os.path.dirname(covered)} && touch {covered}; }}"
        f" && mount -o bind {own} {covered}"
    )
    stack.callback(guest.busybox, f"umount -l {covered}")
    return own


@contextmanager
def serving(guest):
    with ExitStack() as stack:
        files = {"/etc/resolv.conf": f"nameserver {HOST}\n", "/etc/hosts": ""}
        zone = Zone([_replace(stack, guest, *file) for file in files.items()])
        for kind, handler in ((socketserver.UDPServer, _Datagrams), (_StreamServer, _Streams)):
            server = stack.enter_context(kind((HOST, 53), handler))
            server.zone = zone
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.shutdown)
        yield zone
