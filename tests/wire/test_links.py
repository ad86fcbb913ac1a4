# SPDX-License-Identifier: GPL-2.0
"""Loopback and veth deliver other kinds of sk_buff than a NIC: here all peers are in the guest."""

import shlex
from dataclasses import dataclass

import pytest

from kit.bodies import noise
from kit.messages import request
from kit.scale import KIB, MIB, scaled
from lab.programs import nginx_config

VETH = """
    set -e
    ip netns add far
    ip link add near type veth peer name far netns far
    ip address add 198.51.100.1/24 dev near
    ip link set near up
    ip -n far address add 198.51.100.2/24 dev far
    ip -n far link set far up
"""

SENDFILE = """
import _socket, posix, sys
connection = _socket.socket()
connection.connect((sys.argv[1], 80))
file = posix.open("request", 0)
while posix.sendfile(connection.fileno(), file, None, 1 << 20):
    pass
print(connection.recv(12).decode())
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
    folder, root = guest.scratch, "/run/links"
    body = noise(scaled(4 * MIB, debug_kernel=300 * KIB))
    (folder / "body").write_bytes(body)
    (folder / "request").write_bytes(request("PUT", "/spliced", body=body))
    server = f"listen {link.peers}:9000; root {root}; dav_methods PUT;"
    http = f"sendfile on; client_max_body_size 0; server {{ {server} }}"
    (folder / "nginx.conf").write_text(nginx_config(root, http))
    guest.busybox(f"mkdir /host{root}")
    stack.callback(guest.busybox, f"rm -r /host{root}")
    stack.enter_context(guest.start(f"{link.enter} nginx -e stderr -c {folder}/nginx.conf"))
    guest.busybox(f"until [ -e /host{root}/nginx.pid ]; do sleep 0.1; done")
    gale.load(f"listen 80; server {link.peers}:9000;")

    def on_link(command):
        return guest.run(f"cd {folder} && {link.enter} {command}")

    # sendfile() lends the file's own pages, which Gale must neither trust nor write to.
    assert on_link(f"python -IS -c {shlex.quote(SENDFILE)} {link.gale}") == "HTTP/1.1 201\n"
    site, options = f"http://{link.gale}", "-fsS --noproxy '*'"
    upload = f"{options} -T body -H 'Transfer-Encoding: chunked' {site}/chunked"
    download = f"{options} -O {site}/chunked -O {site}/spliced"
    on_link(f"curl {upload} --next {download}")
    for name in ("chunked", "spliced"):
        assert (folder / name).read_bytes() == body
    assert gale.failures() == {}
