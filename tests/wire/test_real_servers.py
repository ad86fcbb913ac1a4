# SPDX-License-Identifier: GPL-2.0
"""Gale in front of the servers that people run. docs/servers.md says what these tests find."""

import socket
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from kit.groups import crowd
from kit.messages import CHUNKED, chunked, request
from kit.peer import Peer
from lab import programs
from lab.guest import HOST
from lab.host import background, run

SOURCES = Path(__file__).with_name("servers")
PORT = 9090
ENDPOINT = f"{HOST}:{PORT}"
CLIENTS = 30


@pytest.fixture(autouse=True)
def one_kernel(pytestconfig):
    if pytestconfig.option.kernel != "6.12":
        pytest.skip("how these servers behave does not depend on the guest's kernel")


def start_nginx(stack, _):
    stack.enter_context(programs.nginx(PORT, "location / { return 200 $request_uri; }"))


def start_apache(stack, folder):
    for number in range(CLIENTS):
        (folder / str(number)).write_text(f"/{number}")
    modules = "".join(
        f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"
        for name in ("mpm_event", "authz_core")
    )
    (folder / "conf").write_text(
        f"{modules}ServerName test\nListen {ENDPOINT}\nUser nobody\nGroup nogroup\n"
        f"DocumentRoot {folder}\nPidFile {folder}/pid\nErrorLog {folder}/log\n"
    )
    stack.enter_context(background("apache2", "-X", "-d", folder, "-f", folder / "conf"))


def gunicorn(*options):
    def start(stack, _):
        command = ["gunicorn", "-b", ENDPOINT, "--chdir", SOURCES, *options, "echo"]
        process = stack.enter_context(background(*command))
        stack.callback(process.wait)
        stack.callback(process.terminate)  # so that it ends its worker

    return start


def start_node(stack, _):
    stack.enter_context(background("node", SOURCES / "echo.js", HOST, str(PORT)))


def start_go(stack, folder):
    run("go", "build", "-o", folder / "echo", SOURCES / "echo.go")
    stack.enter_context(background(folder / "echo", ENDPOINT))


# How each starts, whether it echoes a body, and whether it answers a whole pipeline.
SERVERS = {
    "nginx": (start_nginx, False, True),
    "apache": (start_apache, False, True),
    "gunicorn-sync": (gunicorn(), True, False),
    "gunicorn-gthread": (gunicorn("--threads=4", "--keep-alive=1"), True, False),
    "node": (start_node, True, True),
    "go": (start_go, True, True),
}


def ask_together(gale, count):
    clients = crowd(gale, count)
    for number, client in enumerate(clients):
        client.send(request("GET", f"/{number}"))
    return [client.read_response().body.decode() for client in clients]


@pytest.mark.parametrize("name", SERVERS)
def test_each_client_gets_its_response_with_and_without_pipelining(gale, stack, name):
    start, echoes, pipelines = SERVERS[name]
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    start(stack, folder)
    programs.wait_for_port(PORT)
    expected = [f"/{number}" for number in range(CLIENTS)]

    gale.serve(SimpleNamespace(endpoint=ENDPOINT))
    assert ask_together(gale, CLIENTS) == expected
    client = gale.connect()
    client.send(request("HEAD", "/1"))
    assert client.read_response("HEAD").status == 200
    if echoes:
        assert client.ask(request("POST", "/1", body="x" * 100_000)).body == b"/1" + b"x" * 100_000
        assert client.ask(request("PUT", "/2", CHUNKED) + chunked("a", "b")).body == b"/2ab"

    # The server itself, so that no retry or rescue of Gale's can hide what it does.
    assert answers_a_pipeline(expected) == pipelines
    if pipelines:
        gale.reload(f"listen 80; server {ENDPOINT} conns_n=1; server_queue_size 100;")
        assert ask_together(gale, CLIENTS) == expected


def answers_a_pipeline(targets):
    peer = Peer(socket.create_connection((HOST, PORT)))
    try:
        peer.send(*(request("GET", target) for target in targets))
        return [peer.read_response().body.decode() for _ in targets] == targets
    except (EOFError, ConnectionResetError):
        return False
    finally:
        peer.close()
