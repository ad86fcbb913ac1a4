# SPDX-License-Identifier: GPL-2.0
"""A load of TLS 1.3 connections with one request each. wrk cannot be told whether to resume."""

import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

from lab.guest import GUEST
from lab.programs import Load


def _client(path: str, deadline: float, resumes: bool) -> list[bool]:
    """Whether each connection went as it should."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    # A host may prefer P-384, which costs so much that it hides all else that a proxy does.
    context.set_ecdh_curve("prime256v1")
    request = f"GET /{path} HTTP/1.1\r\nHost: {GUEST}\r\nConnection: close\r\n\r\n".encode()
    session, outcomes = None, []
    while time.monotonic() < deadline:
        with context.wrap_socket(socket.create_connection((GUEST, 80), 60), session=session) as tls:
            tls.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            tls.sendall(request)
            response = b"".join(iter(tls.recv, b""))
            outcomes.append(b" 200 " in response and tls.session_reused == bool(session))
            session = tls.session if resumes else None
    return outcomes


def shake_hands(path: str, clients: int, seconds: int, resumes: bool) -> Load:
    deadline = time.monotonic() + seconds
    with ThreadPoolExecutor(clients) as threads:
        runs = [threads.submit(_client, path, deadline, resumes) for _ in range(clients)]
    outcomes = [outcome for each in runs for outcome in each.result()]
    report = f"{outcomes.count(False)} connections failed or did not resume"
    return Load(len(outcomes), [] if all(outcomes) else [report], report)
