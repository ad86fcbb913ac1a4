# SPDX-License-Identifier: GPL-2.0
import pytest

from kit import tls
from kit.http2 import Session


@pytest.fixture
def serve(gale, origin):
    """serve(directives, **options) loads Gale with h2c in front of `origin`, and connects."""

    def load(directives="", *, server=origin, **options):
        gale.load(f"listen 80 proto=h2c;\nserver {server.endpoint};\n{directives}\n")
        return Session(gale.connect(), **options)

    return load


@pytest.fixture
def session(serve):
    return serve()


@pytest.fixture
def serve_h2(gale):
    """Loads Gale with HTTP/2 over TLS on port 443, and in clear text on port 80."""

    def load(server, directives="", certificate=None):
        gale.load(f"""
            listen 80 proto=h2c; listen 443 proto=h2; server {server.endpoint};
            {(certificate or tls.certificate()).directives} {directives}""")
        gale.start_galed()

    return load
