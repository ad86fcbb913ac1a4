# SPDX-License-Identifier: GPL-2.0
"""etc/examples/two-nodes as it is, by the steps of docs/nodes.md, in three guests."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from manual import commands

from kit import tls
from kit.messages import request
from kit.origin import Origin
from kit.peer import Peer
from kit.releases import Release, give_home
from kit.witness import Witness
from lab import build, kernel, tree
from lab.guest import Guest, bridge
from lab.host import ROOT, run, wait_until

EXAMPLE = ROOT / "etc/examples/two-nodes"
SHARED, NODES, SERVERS = "192.0.2.100", ("192.0.2.21", "192.0.2.22"), ("192.0.2.11", "192.0.2.12")
PATIENCE = 120


class Node:
    def __init__(self, stack, address, files):
        linux = kernel.fetch("6.12")
        self.address = address
        self.guest = stack.enter_context(Guest(linux, cpus=1, number=int(address.split(".")[3])))
        self.folder = shutil.copytree(files, self.guest.scratch / "gale")
        self.release = Release(self.guest, build.module(linux))
        give_home(self.guest, ExitStack())  # it ends with the guest
        self.run(f"./node.sh; galectl start {self.folder}/gale.conf")

    def run(self, script):
        self.guest.run(f"set -e; cd {self.folder}; PATH={self.release.folder}:$PATH; {script}")


class Director:
    """Its programs are those of the throwaway Debian."""

    def __init__(self, stack):
        self.guest = stack.enter_context(Guest(kernel.fetch("6.12"), cpus=1, number=10))
        root = f"/host{tree.base().path}"
        self.guest.busybox(f"""modprobe() {{ /sbin/modprobe "$@"; }}; . /host{EXAMPLE}/director.sh
            for each in dev proc sys; do mount -o rbind /$each {root}/$each; done
            mount -t tmpfs run {root}/run; cp /host{EXAMPLE}/keepalived.conf {root}/run
            chroot {root} /usr/sbin/keepalived -f /run/keepalived.conf""")

    def await_nodes(self, *nodes):
        def weighted():
            rows = [line.split() for line in self.guest.read("/proc/net/ip_vs").splitlines()[3:]]
            chosen = [row[1] for row in rows if row[0] == "->" and row[3] != "0"]
            return {socket.inet_ntoa(bytes.fromhex(each[:8])) for each in chosen}

        wanted = {node.address for node in nodes}
        wait_until(lambda: weighted() == wanted, f"weights for {wanted}", PATIENCE)


class Visitor:
    """A client with a cookie and a TLS ticket, which connects again when it is told to close."""

    def __init__(self):
        self._context = tls.client_context()
        self.peer = self._cookie = self._ticket = None

    def ask(self):
        if not self.peer:
            connection = socket.create_connection((SHARED, 443), PATIENCE)
            self.peer = tls.secure(Peer(connection), self._context, session=self._ticket)
        reply = self.peer.ask(request("POST", "/", *filter(None, [self._cookie]), body="once"))
        assert reply.status == 200, reply.body
        if reply["Set-Cookie"]:
            self._cookie = f"Cookie: {reply['Set-Cookie'].split(';')[0]}"
        session = self.peer.socket.session
        self._ticket, self.resumed = session.session, session.session_reused
        self.node, self.server = reply.body.decode().split()
        if reply["Connection"] == "close":
            self.close()
        return self

    def close(self):
        if self.peer:
            self.peer.close()
        self.peer = None


def answer(seen):
    connection = seen.peer.socket
    seen.respond(body=f"{connection.getpeername()[0]} {connection.getsockname()[0]}")


@pytest.fixture
def site(stack, tmp_path):
    bridge(stack)
    for address in SERVERS:
        stack.callback(Origin(address, 8080).serve(answer).close)
    files = shutil.copytree(EXAMPLE, tmp_path / "gale")
    shutil.copy(tls.certificate().path, files / "cert.pem")
    shutil.copy(tls.certificate().key, files / "key.pem")
    run("sh", "-ec", commands("docs/nodes.md", "ticket.secret"), cwd=files)
    nodes = [Node(stack, address, files) for address in NODES]
    director = Director(stack)
    director.await_nodes(*nodes)
    wait_until(lambda: SHARED in director.guest.busybox("ip address"), "the address", PATIENCE)
    visitors = [Visitor() for _ in range(6)]
    for visitor in visitors:
        stack.callback(visitor.close)
    yield SimpleNamespace(nodes=nodes, director=director, visitors=visitors)
    assert [node.guest.report() for node in nodes] == ["", ""]


def test_draining_a_node_fails_no_request(site):
    def passer_by():
        Visitor().ask().close()

    first, second = site.nodes
    servers = [visitor.ask().server for visitor in site.visitors]
    assert {visitor.node for visitor in site.visitors} == set(NODES)
    with ExitStack() as traffic:
        checks = (passer_by, *(visitor.ask for visitor in site.visitors))
        witnesses = [traffic.enter_context(Witness(check)) for check in checks]
        for leaving, staying in ((first, second), (second, first)):
            leaving.run(commands("docs/nodes.md", "return 503"))
            site.director.await_nodes(staying)
            leaving.run("galectl stop")
            for witness in witnesses:
                witness.wait(3)
            assert {visitor.node for visitor in site.visitors} == {staying.address}
            leaving.run("echo 'return 200;' >ready.conf; galectl start gale.conf")
            site.director.await_nodes(first, second)
    assert [visitor.server for visitor in site.visitors] == servers
    assert all(visitor.resumed for visitor in site.visitors)


def test_killing_a_node_fails_only_its_open_connections(site):
    dying, surviving = site.nodes
    servers = {visitor: visitor.ask().server for visitor in site.visitors}
    struck = [visitor for visitor in site.visitors if visitor.node == dying.address]
    spared = {visitor: visitor.peer for visitor in site.visitors if visitor not in struck}
    assert spared and {visitor.server for visitor in struck} == set(SERVERS)

    dying.guest.cut_power()
    for visitor in struck:
        visitor.peer.send(request())
    assert all(visitor.peer.silent(0.05) for visitor in struck)
    for visitor in struck:
        visitor.close()
    # The director has not noticed yet, and sends every other one of these to the dead node.
    with ThreadPoolExecutor() as threads:
        list(threads.map(Visitor.ask, site.visitors))
    assert {visitor.node for visitor in site.visitors} == {surviving.address}
    assert {visitor: visitor.server for visitor in site.visitors} == servers
    assert all(visitor.resumed for visitor in struck)
    assert {visitor: visitor.peer for visitor in spared} == spared
