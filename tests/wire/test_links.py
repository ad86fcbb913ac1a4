# SPDX-License-Identifier: GPL-2.0
"""Loopback and veth deliver other kinds of sk_buff than a NIC: here all peers are in the guest."""

import re
import shlex
from dataclasses import dataclass

import pytest

from kit.bodies import noise
from kit.messages import CHUNKED, chunked, request
from kit.scale import KIB, MIB, scaled
from lab.programs import nginx_config

# Programs start slowly in the guest, so there are few of them.
VETH = """
ip -batch - <<END
netns add far
link add near type veth peer name far netns far
address add 198.51.100.1/24 dev near
link set near up
netns exec far /bin/busybox ifconfig far 198.51.100.2 netmask 255.255.255.0 up
END
"""

# sendfile() lends the file's own pages, which Gale must neither trust nor write to.
CLIENT = """
import _socket, posix, sys
connection = _socket.socket()
connection.connect((sys.argv[1], 80))
lent = posix.open("lent", posix.O_RDONLY)
while posix.sendfile(connection.fileno(), lent, None, 1 << 20):
    pass
connection.sendall(open("written", "rb").read())
open("replies", "wb").write(b"".join(iter(lambda: connection.recv(1 << 20), b"")))
"""


@dataclass
class Link:
    gale: str  # Gale's address
    peers: str  # that of the client and the server
    enter: str = ""  # the prefix of their commands


@pytest.fixture(params=["loopback", "veth", "veth without scatter-gather"])
def link(request, guest, stack):
    if request.param == "loopback":
        return Link("127.0.0.1", "127.0.0.1")
    guest.run(VETH)
    stack.callback(guest.run, "ip link delete near; ip netns delete far")
    if request.param != "veth":
        guest.run("ethtool -K near sg off && ip netns exec far ethtool -K far sg off")
    return Link("198.51.100.1", "198.51.100.2", "ip netns exec far")


def test_files_go_up_and_down_unharmed(gale, guest, link, stack):
    body = noise(scaled(4 * MIB, debug_kernel=150 * KIB))
    lent = request("PUT", "/first", body=body)
    written = request("PUT", "/second", CHUNKED) + chunked(body[:5], body[5:])
    written += request("GET", "/first") + request("GET", "/second", "Connection: close")
    folder, root = guest.scratch / "links", "/run/links"
    server = f"listen {link.peers}:9000; root {root}; dav_methods PUT;"
    http = f"sendfile on; client_max_body_size 0; server {{ {server} }}"

    folder.mkdir(exist_ok=True)
    (folder / "lent").write_bytes(lent)
    (folder / "written").write_bytes(written)
    (folder / "nginx.conf").write_text(nginx_config(root, http))
    guest.busybox(f"cp -r {folder} /host{root}")
    stack.callback(guest.busybox, f"rm -r /host{root}")
    stack.enter_context(guest.start(f"{link.enter} nginx -e stderr -c {root}/nginx.conf"))
    guest.busybox(f"until [ -e /host{root}/nginx.pid ]; do sleep 0.1; done")
    gale.load(f"listen 80; server {link.peers}:9000;")

    guest.run(f"cd {root} && {link.enter} python -IS -c {shlex.quote(CLIENT)} {link.gale}")
    guest.busybox(f"cp /host{root}/replies /host{root}/lent {folder}")
    replies = (folder / "replies").read_bytes()
    assert re.findall(rb"HTTP/1\.1 (\d+)", replies) == [b"201", b"201", b"200", b"200"]
    assert replies.count(b"\r\n\r\n" + body) == 2
    assert (folder / "lent").read_bytes() == lent
    assert gale.failures() == {}
